"""Which characters a reader cannot see or trust, and the marks that stand in for them."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

_UNSEEN = (
    r"\x00-\x08\x0b-\x1f\x7f-\x9f"  # controls, apart from tab and line feed
    r"\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufeff\uffa0"  # blanks
    r"\u200a-\u200f\u2028-\u202e\u205f-\u206f"  # zero width, separators, direction
    r"\ud800-\uf8ff\ufdd0-\ufdef\ufff0-\ufffc\ufffe\uffff"  # surrogates, private use, reserved
    r"\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d159\U0001d173-\U0001d17a"  # formatting
    r"\ufe00-\ufe0f\U000e0000-\U0010ffff"  # variation selectors, tags, private use
)
_EMOJI = (
    r"\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935"
    r"\u2b05-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
)
_JOINING_SCRIPTS = r"\u0620-\u065f\u066e-\u06d5\u0710-\u077f\u0900-\u0dff"
_IS_COMBINING = bytes(
    unicodedata.category(chr(code)) in ("Mn", "Me") and not 0xFE00 <= code <= 0xFE0F
    for code in range(0x1F000)
)
# As ranges, because `re` tries the members of a class past U+FFFF one by one.
_COMBINING = "".join(
    f"{chr(run.start())}-{chr(run.end() - 1)}" for run in re.finditer(b"\1+", _IS_COMBINING)
)
_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in region + "\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
_ORDINARY = "|".join(
    [
        r"\r(?=\n)",
        rf"(?<=[{_EMOJI}])\ufe0f?\u200d(?=[{_EMOJI}])",
        rf"(?<=[{_EMOJI}])[\ufe0e\ufe0f]",
        r"(?<=[0-9#*])\ufe0f(?=\u20e3)",
        rf"(?<=\U0001f3f4)(?:{_FLAGS})",
        rf"(?<=[{_JOINING_SCRIPTS}])[\u200c\u200d]",
    ]
)
# The first lookahead skips ASCII, Chinese and Korean quickly.
# Ordinary writing puts no more than four accents on a letter.
_SUSPECT = re.compile(
    rf"(?=[^ -~\n\u3400-\u9fff\uac00-\ud7a3])"
    rf"(?:(?P<ordinary>{_ORDINARY})|(?P<unseen>[{_UNSEEN}])(?P=unseen)*+"
    rf"|(?<=[{_COMBINING}]{{4}})(?P<stacked>[{_COMBINING}])(?P=stacked)*+)"
)
MARK = re.compile(r"(⟨U\+[0-9A-F]{4,6}(?: \xd7[0-9]+)?⟩)")


def visible(text: str) -> str:
    """The text with a mark such as ⟨U+202E⟩ for each character that would not show as itself."""
    return replace_unseen(text, mark)


def replace_unseen(text: str, stand_in: Callable[[str], str]) -> str:
    """`stand_in` is given each run of one such character."""
    return _SUSPECT.sub(lambda found: found["ordinary"] or stand_in(found[0]), text)


def mark(run: str) -> str:
    return _mark(run[0], len(run))


@lru_cache(maxsize=1024)
def _mark(character: str, times: int) -> str:
    repeat = f" \N{MULTIPLICATION SIGN}{times}" if times > 1 else ""
    return f"⟨U+{ord(character):04X}{repeat}⟩"
