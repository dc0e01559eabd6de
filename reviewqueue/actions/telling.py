"""A headline for an action that has no view, from its most telling arguments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.wording import one_line

SEPARATOR = " · "
MOST_SHOWN, MOST_READ, DEEPEST, LONGEST_VALUE = 3, 60, 2, 60

# By the last word of a key, the most telling first.
_TELLING = (
    {"amount", "total", "price", "cost", "sum", "cents"},
    {"to", "recipient", "payee", "beneficiary", "vendor", "customer", "user", "email", "account"},
    {"title", "subject", "name", "path", "file", "filename", "url", "table", "query", "question"},
    {"id", "ids", "number", "ref", "reference", "invoice", "order", "ticket"},
)
_NEED_NO_KEY = {"title", "subject", "name", "path", "filename", "url", "query", "question"}
# A headline goes out in notifications.
_SECRET = {"password", "passphrase", "secret", "token", "key", "apikey", "authorization", "pin"}
_RANDOM = re.compile(r"[0-9a-f-]{24,}", re.IGNORECASE)
_WORD_BREAK = re.compile(r"[\s_.-]+|(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class Fact:
    key: str
    text: str
    is_text: bool
    whole: int  # How many of the action's arguments it quotes in full.
    has_unit: bool = False

    @property
    def words(self) -> list[str]:
        return _words(self.key) or [""]

    @property
    def rank(self) -> int:
        if self.text in ("true", "false", "null", '""') or _RANDOM.fullmatch(self.text):
            return len(_TELLING) + 1
        ranks = (rank for rank, words in enumerate(_TELLING) if self.words[-1] in words)
        return next(ranks, len(_TELLING))

    def said(self, action: str) -> str:
        """Without its key where that adds nothing, as `order_id` does to `refund_order`."""
        rest = set(self.words) - _NEED_NO_KEY - set(_words(action)) - {"id"}
        is_plain = self.has_unit or (self.is_text and not rest and self.words != ["id"])
        return self.text if is_plain else f"{' '.join(self.words)} {self.text}"


def plain_headline(name: str, args: JsonObject) -> tuple[str, bool]:
    """With whether it quotes every argument in full."""
    facts = _with_currency(list(islice(_facts(args, 0), MOST_READ)))
    shown = sorted(facts, key=lambda fact: fact.rank)[:MOST_SHOWN]
    said = [fact.said(name) for fact in shown]
    text = ": ".join(filter(None, [name, SEPARATOR.join(said)]))
    return text, sum(fact.whole for fact in shown) == len(args)


def quoted(value: Json) -> tuple[str, bool]:
    """On one short line, with whether that is all of it and can be read in only one way."""
    if isinstance(value, list) and value:
        more = f" and {len(value) - 1:,} more" if len(value) > 1 else ""
        return quoted(value[0])[0] + more, False
    if isinstance(value, dict):
        return SEPARATOR.join(fact.text for fact in islice(_facts(value, 1), 2)), False
    written = value if isinstance(value, str) and value else jsontext.dump(value)
    text = shortened(written, LONGEST_VALUE)
    return text, text == written and SEPARATOR not in text


def is_secret(key: str) -> bool:
    return bool(_SECRET.intersection(_words(key)[-1:]))


def shortened(text: str, length: int) -> str:
    return whole_masks(one_line(text, length))


def whole_masks(line: str) -> str:
    """A line that was cut inside a mask ends before it."""
    return re.sub(r" ?⟦[^⟦⟧]*…\Z", "…", line)


def _facts(values: JsonObject, level: int, outer: str = "") -> Iterator[Fact]:
    for key, value in islice(values.items(), MOST_READ):
        if is_secret(key):
            continue
        if isinstance(value, dict):
            if level < DEEPEST:
                yield from _facts(value, level + 1, key)
        elif not isinstance(value, list) or level < DEEPEST:
            text, is_whole = quoted(value)
            # A `name` inside `customer` is told by the latter.
            named = outer if outer and key in ("name", "id") else key
            is_whole = is_whole and not level and 0 < len(key) <= LONGEST_VALUE
            if text:
                yield Fact(named, text, isinstance(value, str | list), int(is_whole))


def _with_currency(facts: list[Fact]) -> list[Fact]:
    """`amount` and `currency` read as one. Any other key may hold a unit, such as cents."""
    by_key = {fact.key: fact for fact in facts}
    amount, currency = by_key.get("amount"), by_key.get("currency")
    if not (amount and currency) or len(by_key) < len(facts):
        return facts
    text, whole = f"{amount.text} {currency.text}", amount.whole + currency.whole
    both = replace(amount, text=text, whole=whole, has_unit=True)
    return [both if fact is amount else fact for fact in facts if fact is not currency]


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD_BREAK.split(shortened(name, 200)) if word]
