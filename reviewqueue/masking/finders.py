"""Where text holds an email address, a card number or an IBAN."""

import re
import string
from collections.abc import Iterator

import regex

Span = tuple[int, int]

# These scripts put no space between a word and an address.
UNSPACED = r"\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af"
SPACES = " \xa0\u2009\u202f"
DASHES = "\u2010-\u2013\\-"  # For a character class. Models often write the unbreakable one.
NO_WORD_BEFORE, NO_WORD_AFTER = "(?<![0-9A-Za-z])", "(?![0-9A-Za-z])"

_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
_LOCAL = rf"[{_LETTER}0-9_.+'%\-]"
_DOMAIN = regex.compile(
    rf"@(?:[{_LETTER}0-9\-]{{1,63}}+\.){{1,12}}(?:xn--[a-z0-9\-]+|{_LETTER}{{2,63}})", regex.V1
)
_BACK_FROM_AT = regex.compile(rf"[{_LETTER}0-9]{_LOCAL}*", regex.V1 | regex.REVERSE)

_DIGIT_GROUP = rf"[{SPACES}.{DASHES}]"
_CARD = re.compile(
    rf"[2-68](?<![0-9A-Za-z].)(?<![0-9]\..)[0-9]{{3}}"
    rf"(?:[0-9]{{9,15}}+(?!\.[0-9])"
    rf"|({_DIGIT_GROUP})(?:[0-9]{{4}}\1[0-9]{{4}}\1[0-9]{{4}}(?P<more>\1[0-9]{{3}})?"
    rf"|[0-9]{{6}}\1[0-9]{{4,5}})){NO_WORD_AFTER}"
)
# What card schemes issue. A tenth of all numbers pass Luhn's check, so this keeps out timestamps
# and the 18 digits of a pallet's SSCC.
_ISSUED = re.compile(
    r"(?:2[2-7]|3[05689]|[4-6].|8[12]).{14}(?:.{3})?|4.{12}|3[47].{13}|3[0689].{12}|[56].{16,17}"
)
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")

_IBAN_LENGTHS = {
    country: length
    for length, countries in {
        15: "NO",
        16: "BE",
        18: "DK FI FK FO GL NL SD",
        19: "MK SI",
        20: "AT BA EE KZ LT LU MN XK",
        21: "CH HR LI LV",
        22: "BG BH CR DE GB GE IE ME RS VA",
        23: "AE GI IL IQ OM SO TL",
        24: "AD CZ ES MD PK RO SA SE SK TN VG",
        25: "LY PT ST",
        26: "DZ IR IS TR",
        27: "BI DJ FR GR IT MC MR SM",
        28: "AL AZ BY CY DO GT HN HU LB MA NI PL SV",
        29: "BR EG PS QA UA",
        30: "JO KW MU YE",
        31: "MT SC",
        32: "LC",
        33: "RU",
    }.items()
    for country in countries.split()
}
_IBAN_START = re.compile(r"[0-9](?<=[A-Za-z]{2}.)(?:(?<![0-9A-Za-z].{3})|(?<=IBAN.{3}))[0-9]")
_IBAN_SHAPES = {
    length: re.compile(
        rf"(?:.{{4}}(?:[{SPACES}\r\n]{{0,2}}[0-9A-Za-z]){{{length - 4}}}"
        rf"|.{{4}}(?:[{DASHES}][0-9A-Za-z]{{4}}){{{length // 4 - 1}}}"
        rf"{f'[{DASHES}][0-9A-Za-z]{{{length % 4}}}' if length % 4 else ''}){NO_WORD_AFTER}"
    )
    for length in set(_IBAN_LENGTHS.values())
}
_AS_NUMBERS = str.maketrans({letter: str(int(letter, 36)) for letter in string.ascii_letters})
_SEPARATORS = str.maketrans("", "", f"{SPACES}\r\n.-\u2010\u2011\u2012\u2013()/")


def compact(written: str) -> str:
    return written.translate(_SEPARATORS)


def emails(text: str) -> Iterator[Span]:
    done = 0
    for domain in _DOMAIN.finditer(text) if "@" in text else ():
        if local := _BACK_FROM_AT.match(text, done, domain.start()):
            yield local.start(), domain.end()
        done = domain.start() + 1


def cards(text: str) -> Iterator[Span]:
    position = 0
    while found := _CARD.search(text, position):
        start, position = found.start(), found.start() + 4
        # Three more digits may be the card's own, or its security code.
        for end in (found.end(), found.start("more")):
            if end > start and _is_card(compact(text[start:end])):
                yield start, end
                position = end
                break


def ibans(text: str) -> Iterator[Span]:
    for check_digits in _IBAN_START.finditer(text):
        start = check_digits.start() - 2
        length = _IBAN_LENGTHS.get(text[start : start + 2].upper())
        if length and (found := _IBAN_SHAPES[length].match(text, start)):
            iban = compact(found[0])
            if int((iban[4:] + iban[:4]).translate(_AS_NUMBERS)) % 97 == 1:
                yield found.span()


def _is_card(digits: str) -> bool:
    if not _ISSUED.fullmatch(digits) or _is_barcode(digits):
        return False
    figures = digits.encode()
    total = sum(figures[::-2]) + sum(figures[-2::-2].translate(_DOUBLED)) - ord("0") * len(figures)
    return total % 10 == 0


def _is_barcode(digits: str) -> bool:
    """An EAN-13, which is far more common than a card of that length."""
    weighted = sum(map(int, digits)) + 2 * sum(map(int, digits[1::2]))
    return len(digits) == 13 and weighted % 10 == 0
