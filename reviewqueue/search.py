"""Full-text search. Words are split here, so that both databases find the same items."""

import unicodedata
from collections.abc import Iterable, Iterator

import regex
from django.db.models import Q
from django.db.models.expressions import RawSQL

from reviewqueue import jsontext
from reviewqueue.database import is_postgresql
from reviewqueue.jsontext import Json
from reviewqueue.models import Item, NamedAction, Words
from reviewqueue.questions.model import Question

# PostgreSQL's index takes a megabyte for each row.
MOST_CHARACTERS = 150_000
LONGEST_WORD = 40
MOST_QUERY_WORDS = 12

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+", regex.V1)
_ACCENTS = regex.compile("[\u0300-\u036f]")

_POSTGRESQL = (
    "SELECT item_id FROM reviewqueue_words "
    "WHERE array_to_tsvector(string_to_array(text, ' ')) @@ %s::tsquery"
)
_SQLITE = "SELECT rowid FROM reviewqueue_words_fts WHERE reviewqueue_words_fts MATCH %s"


def index(item: Item, question: Question) -> None:
    texts = [item.thread.key, question.title, *(part.name for part in question.parts)]
    texts += _texts([part.args for part in question.parts])
    texts += [question.description, *(part.description for part in question.parts)]
    texts += _texts(question.details)
    # Each is cut as well as the whole, so that one long value cannot crowd out the rest.
    found = _words(" ".join(text[: MOST_CHARACTERS // 3] for text in texts)[:MOST_CHARACTERS])
    Words.objects.update_or_create(
        item=item, defaults={"text": " ".join(found)[:MOST_CHARACTERS].strip()}
    )
    item.actions.all().delete()
    names = {jsontext.storable(part.name, 100) for part in question.parts if part.name}
    NamedAction.objects.bulk_create(NamedAction(item=item, name=name) for name in names)


def matching(typed: str) -> Q:
    """Items with a word that starts with each typed word. Nothing typed is an operator."""
    words = list(_words(typed[:1000]))[:MOST_QUERY_WORDS]
    if not words:
        return Q(pk__in=[])
    if is_postgresql():
        return Q(pk__in=RawSQL(_POSTGRESQL, [" & ".join(f"'{word}':*" for word in words)]))
    return Q(pk__in=RawSQL(_SQLITE, [" ".join(f'"{word}"*' for word in words)]))


def _words(text: str) -> Iterable[str]:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return dict.fromkeys(word[:LONGEST_WORD] for word in _WORD.findall(plain))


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
