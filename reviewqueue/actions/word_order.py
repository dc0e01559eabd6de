"""Keeps code in its order. A browser would show `mv A B` as `mv B A`, were both names Hebrew."""

import re

_LETTER = r"\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
RIGHT_TO_LEFT_WORD = re.compile(rf"[{_LETTER}][{_LETTER}\u200c\u200d]*")


def in_order(html: str) -> str:
    """For escaped text. Each word still reads in its own direction."""
    return RIGHT_TO_LEFT_WORD.sub(r"<bdi>\g<0></bdi>", html)


def orderly_start(text: str) -> str:
    """For plain text, where no word can be kept in its place: it stops after the first such one."""
    found = RIGHT_TO_LEFT_WORD.search(text)
    return text[: found.end()] + "…" if found and text[found.end() :] else text
