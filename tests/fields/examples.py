"""Models of the kind that graphs pass as schemas, and values that browsers tend to change."""

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field


class Urgency(StrEnum):
    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"


class Address(BaseModel):
    street: str
    postcode: str | None = None


class Card(BaseModel):
    method: Literal["card"] = "card"
    last_digits: str


class Transfer(BaseModel):
    method: Literal["transfer"] = "transfer"
    iban: str
    instant: bool = False


class Line(BaseModel):
    sku: str
    units: int


class Order(BaseModel):
    customer: str = Field(description="As it appears on the invoice.")
    total: float
    approved: bool
    due: date
    urgency: Urgency = Urgency.NORMAL
    note: str | None = None
    tags: list[str] = []
    lines: list[Line] = []
    payment: Annotated[Card | Transfer, Field(discriminator="method")]
    billing: Address
    shipping: Address | None = None


class Step(BaseModel):
    name: str
    then: "Step | None" = None
    branches: "list[Step]" = []


class Assorted(BaseModel):
    at: datetime
    pair: tuple[int, str]
    either: int | str | None
    level: Literal[1, "1", True, None]
    scores: dict[str, float]
    anything: Any = None


AWKWARD = {
    "crlf": "one\r\ntwo\r\n",
    "cr": "one\rtwo",
    "mixed": "one\r\ntwo\nthree\rfour",
    "leading newline": "\n\nindented",
    "only newline": "\n",
    "padded": "  both ends\t ",
    "nul": "a\0b",
    "surrogate": "a\ud800b",
    "controls": "\x01\x0b\x0c\x1b\x7f\x80\x85\x9f",
    "separators": "a\u2028b\u2029c",
    "marks": "\ufeffa\u202eb\u200b\ufffe\uffff",
    "decomposed": "e\u0301\U0001f469\u200d\U0001f4bb",
    "markup": "</textarea><script>alert(1)</script>&amp;\"'",
    "digits": "007",
    "empty": "",
    "numbers": [1.0, 1e22, -0.0, 5e-324, 2**70, 0],
    "null": None,
    "false": False,
    "2": {"z": {}, "a": [], "": "no name", "\0\udc00": "odd name"},
    "1": "integer-like keys keep their order",
}
