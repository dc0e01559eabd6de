"""Where text holds a phone number. Without a country code, one looks much like any other id."""

import re
from collections.abc import Iterator

from reviewqueue.masking.finders import DASHES, NO_WORD_AFTER, NO_WORD_BEFORE, SPACES, Span, compact

# Each check takes about 0.1 ms. Past these, whatever has the shape of a number is taken for one.
MOST_CHECKS = 5_000

_GAP = rf"[{SPACES}.{DASHES}]"
_JOIN = rf"[.{DASHES}]"
_END = rf"(?:{NO_WORD_AFTER}|(?=(?:x|ext)\.?[0-9]))"  # An extension may follow.
_GROUP = rf"(?:{_GAP}|{_GAP}?\(|\){_GAP}?)?[0-9]"
_INTERNATIONAL = re.compile(
    rf"\+(?:(?<![0-9A-Za-z].)|(?<=[Tt]el.))[1-9](?:{_GROUP}| ?/ ?[0-9]| - [0-9]){{6,16}}{_END}"
)
_NATIONAL = re.compile(
    rf"{NO_WORD_BEFORE}(?<![0-9A-Za-z][./:{DASHES}])"
    r"(?<!\+)(?<!\+[0-9] )(?<!\+[0-9]{2} )(?<!\+[0-9]{3} )"
    rf"\(?[0-9](?:{_GROUP}){{6,16}}{_END}(?![./:{DASHES}][0-9A-Za-z])"
)
_NORTH_AMERICAN = re.compile(
    rf"[(2-9](?<![0-9A-Za-z].)(?<![0-9A-Za-z]{{2}}[{DASHES}].)"
    rf"(?:(?<=\()[2-9][0-9]{{2}}\)[{SPACES}]?|(?<!\()[0-9]{{2}}{_JOIN})"
    rf"[2-9][0-9]{{2}}{_JOIN}[0-9]{{4}}{_END}(?!{_JOIN}[0-9])"
)
_LINK = re.compile(r"tel:(?<![A-Za-z]tel:)(\+?[0-9][0-9.-]{4,20}[0-9])")
_GROUP_END = re.compile(rf"(?<=[0-9])(?=[{SPACES}/]|\Z)")

_CURRENCIES = "AED|AUD|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HUF|IDR|INR|JPY|NOK|PLN|SEK|SGD|USD|ZAR"
_THOUSANDS = rf"\+?[1-9][0-9]{{0,2}}(?:[{SPACES}.][0-9]{{3}})+"
_AMOUNT = re.compile(
    rf"{_THOUSANDS}(?:[.,][0-9]{{2}}(?![.,]?[0-9])"
    rf"|[{SPACES}]?(?:[€$£]|(?:{_CURRENCIES})\b)(?! ?[0-9]))"
)
_ROUND = re.compile(_THOUSANDS)
_OTHER_NUMBERS = (
    r"\+?[0-9]+\.[0-9]{1,2}|0\.[0-9]+",  # A decimal.
    r"\+[0-9]{1,3}\.[0-9]{1,7}",  # A coordinate.
    r"[0-9]{4}\.[0-9]{2}\.[0-9]{2,4}",  # A tariff code.
    r"[0-2][0-9][0-5][05]-[0-2][0-9][0-5][05]",  # Opening hours.
    r"[1-9][0-9]{11,}",  # A timestamp or another long id.
    rf"[1-9][0-9]{{3}}(?:{_GAP}[0-9]{{4}}){{2,}}(?:{_GAP}[0-9]+)?",  # A tracking number.
)
_SOMETHING_ELSE = re.compile("|".join(_OTHER_NUMBERS))
_WAYBILL = re.compile(rf"([0-9]{{3}})[{DASHES}]([0-9]{{7}})([0-9])")
_DATE = re.compile(
    rf"(?:[0-3][0-9]({_GAP})[0-3][0-9]\1(?:19|20)[0-9]{{2}}"
    rf"|(?:19|20)[0-9]{{2}}({_GAP})[01][0-9]\2[0-3][0-9])\b"
)


def is_country(code: str) -> bool:
    import phonenumbers

    return code in phonenumbers.SUPPORTED_REGIONS


class Phones:
    def __init__(self, country: str) -> None:
        self._country = country
        self._lengths: dict[tuple[str, str], int] = {}

    def __call__(self, text: str) -> Iterator[Span]:
        for link in _LINK.finditer(text):
            yield link.span(1)
        yield from self._among(text, _INTERNATIONAL, "")
        yield from self._among(text, _NORTH_AMERICAN, "US")
        if self._country:
            yield from self._among(text, _NATIONAL, self._country)

    def _among(self, text: str, shape: re.Pattern[str], country: str) -> Iterator[Span]:
        position = 0
        while found := shape.search(text, position):
            start = found.start()
            # Skipped whole, or the rest of it could be taken for a number.
            if other := _AMOUNT.match(text, start) or _DATE.match(text, start):
                position = other.end()
                continue
            if _SOMETHING_ELSE.fullmatch(found[0]) or _is_waybill(found[0]):
                position = found.end()
                continue
            length = self._length(found[0], country)
            position = start + (length or 1)
            if length:
                opens = found[0][:length].count(")") > found[0][:length].count("(")
                yield start - (opens and text[start - 1 : start] == "("), position

    def _length(self, written: str, country: str) -> int:
        """Of the number that this starts with. More digits may follow it after a space."""
        key = written, country
        if key not in self._lengths:
            if len(self._lengths) >= MOST_CHECKS:
                return len(written)
            ends = [end.start() for end in _GROUP_END.finditer(written) if end.start() > 7]
            likeness, end = max(
                ((_likeness(written[:e], country), e) for e in ends), default=(0, 0)
            )
            self._lengths[key] = end if likeness else 0
        return self._lengths[key]


def _is_waybill(written: str) -> bool:
    """One that starts with 0 could be a local number, so it needs the right check digit."""
    if not (found := _WAYBILL.fullmatch(written)):
        return False
    airline, serial, check = found.groups()
    return airline[0] != "0" or int(serial) % 7 == int(check)


def _likeness(written: str, country: str) -> int:
    """2 for a number that is in use, 1 for one of the right length, otherwise 0."""
    import phonenumbers  # Only now: most processes never need it.

    try:
        number = phonenumbers.parse(written, country or None)
    except phonenumbers.NumberParseException:
        return 0
    digits = compact(written).lstrip("+")
    if not phonenumbers.is_valid_number(number):
        # Numbering plans change faster than the library does.
        possible = phonenumbers.is_possible_number_with_reason(number)
        fits = possible == phonenumbers.ValidationResult.IS_POSSIBLE and len(digits) >= 10
        return int(fits and not country and not _ROUND.fullmatch(written))
    abroad = digits[0] == "0" and digits.endswith(f"{number.country_code}{number.national_number}")
    if abroad or not country:
        return 2
    # The library also takes bare digits without the leading 0, as many ids are.
    formats = phonenumbers.PhoneNumberFormat
    dialled = compact(phonenumbers.format_number(number, formats.NATIONAL))
    grouped = phonenumbers.format_number(number, formats.INTERNATIONAL).partition(" ")[2]
    return 2 if digits == dialled or written == grouped != digits else 0
