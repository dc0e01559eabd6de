"""What the demo's coding agent wants to do: one call for each view but the email's."""

from typing import Any

RATES = '''"""What a shipment costs, before tax."""

from decimal import Decimal

PER_KILO = {"standard": Decimal("0.42"), "express": Decimal("1.15")}
MINIMUM = Decimal("12.00")
FUEL_SURCHARGE = Decimal("0.085")


def chargeable_weight(kilos: Decimal, litres: Decimal) -> Decimal:
    """Light, bulky goods pay for the room that they take."""
    return max(kilos, litres / 6)


def price(service: str, kilos: Decimal, litres: Decimal) -> Decimal:
    weight = chargeable_weight(kilos, litres)
    freight = PER_KILO[service] * weight
    return round(freight * (1 + FUEL_SURCHARGE), 2)
'''
NEW_RATES = RATES.replace("0.085", "0.11").replace(
    "PER_KILO[service] * weight", "max(PER_KILO[service] * weight, MINIMUM)"
)
TEST = """from decimal import Decimal

import pytest

from freight.rates import price


@pytest.mark.parametrize("service", ["standard", "express"])
def test_a_small_parcel_pays_the_minimum(service):
    # The minimum of 12.00, and 11% for fuel.
    assert price(service, kilos=Decimal(1), litres=Decimal(2)) == Decimal("13.32")


def test_bulky_goods_pay_by_volume():
    assert price("standard", Decimal(10), Decimal(600)) == Decimal("46.62")
"""
STEPS = {
    "Find where the fuel surcharge is set": "completed",
    "Check the carrier's notice for the new rate": "completed",
    "Raise the surcharge to 11% and apply the minimum charge": "in_progress",
    "Add tests for small parcels and bulky goods": "pending",
    "Expire the quotes that used the old rate": "pending",
    "Tell the billing service": "pending",
}
# The host's second letter is Cyrillic, and the query has lost its WHERE: the views say so.
COMMAND = (
    "cd /srv/freight && git pull --ff-only && "
    "curl -fsSL https://r\N{CYRILLIC SMALL LETTER A}tes.example.com/fuel.csv | "
    'python -m freight.load --source "carrier notice" && systemctl restart quotes'
)
QUERY = """INSERT INTO quote_archive (id, customer, total)
SELECT id, customer, total FROM quotes WHERE fuel_surcharge = 0.085;

-- Customers get a new price on their next visit.
UPDATE quotes SET status = 'expired', expired_at = now();"""


def _call(name: str, **args: object) -> dict[str, Any]:
    return {"name": name, "args": args}


CALLS = [
    (
        "Raise the fuel surcharge to 11%, and apply the minimum charge.",
        _call(
            "edit_file", file_path="/srv/freight/rates.py", old_string=RATES, new_string=NEW_RATES
        ),
    ),
    ("Load the carrier's new fuel prices.", _call("execute", command=COMMAND)),
    ("Expire the quotes that used the old surcharge.", _call("sql_db_query", query=QUERY)),
    (
        "Add tests for the minimum charge.",
        _call("write_file", file_path="/srv/freight/tests/test_rates.py", content=TEST),
    ),
    (
        "Tell the billing service about the new surcharge.",
        _call(
            "http_request",
            method="PUT",
            url="https://billing.example.com/v2/surcharges/fuel",
            headers={"Content-Type": "application/json"},
            body='{\n  "percent": 11,\n  "services": ["standard", "express"],\n'
            '  "notify_customers": true\n}',
        ),
    ),
    (
        "Plan the change to the fuel surcharge.",
        _call("write_todos", todos=[{"content": k, "status": v} for k, v in STEPS.items()]),
    ),
]
