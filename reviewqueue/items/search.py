"""Full-text search. Words are split here, so that both databases find the same items."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex
from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Concat, Left, StrIndex
from django.db.models.lookups import GreaterThan

from reviewqueue.actions.headlines import own_description
from reviewqueue.db import is_postgresql
from reviewqueue.db.expressions import among
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json
from reviewqueue.masking.detection import MASK
from reviewqueue.models import Item, NamedAction, Words
from reviewqueue.questions.model import Question

# Of the arguments, the descriptions and so on. PostgreSQL indexes a megabyte for each row.
SECTION_CHARACTERS = 40_000
MOST_CHARACTERS = 4 * SECTION_CHARACTERS
LONGEST_WORD = 40
MOST_QUERY_WORDS = 12
MOST_ACTIONS = 500
MOST_LISTED = 3000
SAMPLE = 150
SURE = 8  # With fewer hits in the sample, the index is asked.

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+", regex.V1)
_ACCENTS = regex.compile("[\u0300-\u036f]")
_GROUPED_AMOUNT = regex.compile(
    r"(?<![0-9])[0-9]{1,3}(?:[,.' ][0-9]{2,3}){0,5}[,.' ][0-9]{3}(?![0-9])"
)
_PLAIN_AMOUNT = regex.compile(r"(?<![\w.-])[1-9][0-9]{3,11}(?![\w-])")
_SEPARATED_CODE = regex.compile(r"(?<![a-z0-9])[a-z0-9]++(?:[-/_][a-z0-9]++)+")
_DIGITS_AFTER_LETTERS = regex.compile(r"(?<![\w-])[a-z]{1,6}([0-9]{2,})(?![\w-])")

_POSTGRESQL = (
    "SELECT item_id FROM reviewqueue_words "
    "WHERE array_to_tsvector(string_to_array(text, ' ')) @@ %s::tsquery"
)
_SQLITE = "SELECT rowid FROM reviewqueue_words_fts WHERE reviewqueue_words_fts MATCH %s"


@dataclass(frozen=True)
class Entry:
    """What an item is found by."""

    words: str
    actions: frozenset[str]

    @classmethod
    def of(cls, question: Question, thread_key: str, headline: str) -> "Entry":
        """The arguments must be masked, so that no search can confirm a masked value."""
        parts = question.parts
        sections: list[Json] = [
            [thread_key, headline, question.title, *(part.name for part in parts)],
            [part.args for part in parts],
            [question.description, *map(own_description, parts)],
            question.details,
        ]
        names = frozenset(jsontext.storable(part.name, 100) for part in parts if part.name)
        return cls(words_of(sections), names)

    def save(self, item: Item, *, is_new: bool) -> None:
        Words(item=item, text=self.words).save(force_insert=is_new)
        if not is_new:
            item.actions.all().delete()
        NamedAction.objects.bulk_create(NamedAction(item=item, name=name) for name in self.actions)


def words_of(sections: Iterable[Json]) -> str:
    text = _plain(MASK.sub(" ; ", " ; ".join(map(_opening, sections))))
    return " ".join(_words(" ".join([text, *_other_spellings(text)])))[:MOST_CHARACTERS].strip()


def add_words(item: Item, words: str) -> None:
    longer = Left(Concat("text", Value(f" {words}")), 2 * MOST_CHARACTERS)
    Words.objects.filter(item=item).update(text=longer)


def matching(typed: str, most: int) -> list[int] | None:
    """Items with a word that starts with each typed word, unless there are `most` or more."""
    if not (words := _typed_words(typed)):
        return []
    # An index gathers every match before it gives the first, so common words do not use it.
    if _is_common(typed, most):
        return None
    if is_postgresql():
        sql, query = _POSTGRESQL, " & ".join(f"'{word}':*" for word in words)
    else:
        sql, query = _SQLITE, " ".join(f'"{word}"*' for word in words)
    with connection.cursor() as cursor:
        cursor.execute(f"{sql} LIMIT %s", [query, most])
        found = [item_id for (item_id,) in cursor.fetchall()]
    return found if len(found) < most else None


def found_by(typed: str) -> Q:
    """A condition for rows that have an `item`, to be read newest first until a page is full."""
    found = matching(typed, MOST_LISTED)
    if found is None:
        return Q(Exists(having(typed).filter(item=OuterRef("item"))))
    return Q(item__in=among(found))


def actions_like(typed: str) -> list[str]:
    """The name itself. Failing that, those that hold it, whatever their case and separators."""
    if NamedAction.objects.filter(name=typed).exists():
        return [typed]
    wanted = "".join(_WORD.findall(_plain(typed)))
    names = NamedAction.objects.values_list("name", flat=True).distinct()
    found = {name: "".join(_WORD.findall(_plain(name))) for name in names}
    same = [name for name, letters in found.items() if letters == wanted]
    return (same or [name for name, letters in found.items() if wanted in letters])[:MOST_ACTIONS]


def having(typed: str) -> QuerySet[Words]:
    """The same without the index, to try on one item after another."""
    starts = (
        Q(text__startswith=word) | Q(text__contains=f" {word}") for word in _typed_words(typed)
    )
    return Words.objects.filter(*starts)


def _is_common(typed: str, most: int) -> bool:
    last = Words.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
    if last < most * SURE:
        return False
    step = max(1, last // SAMPLE) | 1
    starts = (f" {word}" for word in _typed_words(typed))
    hits = _hits(tuple(range(last, 0, -step)), *starts)
    return hits >= SURE and hits * step >= 2 * most


def _hits(ids: tuple[int, ...], *starts: str) -> int:
    found = (GreaterThan(StrIndex(Concat(Value(" "), "text"), Value(each)), 0) for each in starts)
    sample = Words.objects.filter(*found, pk__in=among(ids))
    return sample.count()


def _typed_words(typed: str) -> list[str]:
    """Plain words only: there are no search operators."""
    return list(_words(_plain(typed[:1000])))[:MOST_QUERY_WORDS]


def _plain(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())


def _other_spellings(plain: str) -> Iterator[str]:
    """Amounts and codes are typed with their separators and without."""
    for amount in _GROUPED_AMOUNT.findall(plain):
        yield regex.sub(r"\D", "", amount)
    for digits in _PLAIN_AMOUNT.findall(plain):
        yield f"{int(digits):,}"
    for code in _SEPARATED_CODE.findall(plain):
        if regex.search("[0-9]", code):
            yield regex.sub("[-/_]", "", code)
    yield from _DIGITS_AFTER_LETTERS.findall(plain)


def _words(plain: str) -> Iterable[str]:
    return dict.fromkeys(word[:LONGEST_WORD] for word in _WORD.findall(plain))


def _opening(section: Json) -> str:
    texts, room = [], SECTION_CHARACTERS
    for text in _texts(section):
        # No one value takes all the room, so that those after it are found too.
        texts.append(text[: min(room, SECTION_CHARACTERS * 3 // 4)])
        room -= len(texts[-1]) + 1
        if room <= 0:
            break
    return " ; ".join(texts)  # Not a space alone, which can join two numbers into one.


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield key
            yield from _texts(child)
    elif isinstance(value, list):
        for child in value:
            yield from _texts(child)
    elif value is not None:
        yield value if isinstance(value, str) else jsontext.dump(value)
