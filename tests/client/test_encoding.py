import enum
import uuid
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from pydantic import BaseModel

from inbox.client import NotJson
from inbox.client.encoding import plain


class Flight(BaseModel):
    number: str
    departs: datetime


class Cabin(enum.Enum):
    HOLD = "hold"


@dataclass
class Booking:
    flight: Flight
    cabin: Cabin
    price: Decimal


def test_models_and_common_types_become_json_without_losing_digits():
    flight = Flight(number="XY12", departs=datetime(2030, 1, 2, tzinfo=UTC))
    payload = {
        "booking": Booking(flight, Cabin.HOLD, Decimal("0.10")),
        7: (date(2030, 1, 2), {"b", "a"}, uuid.UUID(int=1), 2**70),
    }
    assert plain(payload, "The payload") == {
        "booking": {
            "flight": {"number": "XY12", "departs": "2030-01-02T00:00:00Z"},
            "cabin": "hold",
            "price": "0.10",
        },
        "7": ["2030-01-02", ["a", "b"], "00000000-0000-0000-0000-000000000001", 2**70],
    }


def endless():
    holder = []
    holder.append(holder)
    return holder


@pytest.mark.parametrize(
    ("payload", "words"),
    [
        ({"files": [b"%PDF"]}, r"payload\['files'\]\[0\] is of type bytes"),
        ({"amount": float("nan")}, r"payload\['amount'\] is nan"),
        ({1: "a", "1": "b"}, "two keys"),
        (endless(), "holds itself"),
    ],
)
def test_what_has_no_json_form_is_named(payload, words):
    with pytest.raises(NotJson, match=words):
        plain(payload, "The payload")
