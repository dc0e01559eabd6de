"""Numbers as people type them, read only when there is one way to read them."""

import math
import re
from decimal import Decimal

from reviewqueue.fields.text import Unreadable

MAX_DIGITS = 4_000  # Python refuses to write integers much longer than this.

_PLAIN = re.compile(
    r"(?P<whole>[0-9]*)(?:[.,](?P<fraction>[0-9]+))?(?P<power>[eE][-+]?[0-9]{1,3})?"
)
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<mark>[ ,.'])[0-9]{3}(?:(?P=mark)[0-9]{3})*)"
    r"(?:(?!(?P=mark))[.,](?P<fraction>[0-9]+))?(?P<power>)"
)
_ONE_MARK = re.compile(r"([1-9][0-9]{0,2})([.,])([0-9]{3})")
_THREE_DECIMALS = re.compile(r"-?[0-9]+\.[0-9]{3,}")
_TYPOGRAPHY = str.maketrans({"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})


def read_number(
    typed: str, *, whole: bool = False, decimal: bool = False, replacing: str = ""
) -> int | float:
    """`whole` refuses a fraction. `decimal` gives a float even when none was typed."""
    text = " ".join(typed.translate(_TYPOGRAPHY).split())
    if len(text) > MAX_DIGITS:
        raise Unreadable("This number has too many digits.")
    sign, text = (text[0], text[1:].lstrip()) if text.startswith(("-", "+")) else ("", text)
    # Whoever changes 1.234 to 1.235 has followed the way that it was drawn.
    as_drawn = not whole and "." in text and _THREE_DECIMALS.fullmatch(replacing)
    if (doubt := _ONE_MARK.fullmatch(text)) and not as_drawn:
        raise Unreadable(_two_readings(sign, doubt, whole=whole))
    found = _PLAIN.fullmatch(text) or _GROUPED.fullmatch(text)
    if not found or not (found["whole"] or found["fraction"]):
        example = "a whole number, such as 1200" if whole else "a number, such as 1200 or 12.5"
        raise Unreadable(f"Enter {example}, with no unit or other text.")
    digits = re.sub("[^0-9]", "", found["whole"])
    exact = Decimal(f"{sign}0{digits}.{found['fraction'] or 0}{found['power'] or ''}")
    if whole and (exact != int(exact) or exact.adjusted() > MAX_DIGITS):
        raise Unreadable("Enter a whole number, with no decimals.")
    if whole or not (decimal or found["fraction"] or found["power"]):
        return int(exact)
    return exact_float(str(exact))


def exact_float(digits: str) -> float:
    number = float(digits)
    if not math.isfinite(number):
        raise Unreadable("This number is too large to send.")
    try:
        exact = Decimal(repr(number)) == Decimal(digits)
    except ArithmeticError:  # An exponent beyond even Decimal's range.
        exact = False
    if not exact:
        raise Unreadable(
            f"This number cannot be sent exactly: it would become {number!r}. Use fewer digits."
        )
    return number


def _two_readings(sign: str, doubt: re.Match[str], *, whole: bool) -> str:
    large = f"{sign}{doubt[1]}{doubt[3]}"
    small = f"{sign}{doubt[1]}.{doubt[3]}".rstrip("0").rstrip(".")
    mark = "comma" if doubt[2] == "," else "point"
    plain = f"{small}0" if len(small.partition(".")[2]) == 3 else small
    advice = "Type a whole number without it." if whole else f"Type {large} or {plain}."
    return f"This could be {large} or {small}, as a {mark} can mark thousands or decimals. {advice}"
