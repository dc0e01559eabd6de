"""Whole numbers in a query or a form, short enough for any database's integers."""

import re
from collections.abc import Iterable


def number(text: str, digits: int = 18) -> int | None:
    return int(text) if re.fullmatch(f"[0-9]{{1,{digits}}}", text) else None


def numbers(texts: Iterable[str]) -> list[int]:
    """Anything else is left out."""
    return [found for found in map(number, texts) if found is not None]
