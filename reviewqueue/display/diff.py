"""What an edit changed."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from itertools import islice

from django.utils.safestring import SafeString

from reviewqueue.display.exact import PAST_LIMITS
from reviewqueue.display.text import counted, escaped, fold
from reviewqueue.display.values import Layout, render_key
from reviewqueue.lib.jsontext import Json, JsonObject

MAX_CHANGES = 200
MAX_STEPS = 2_000_000
NODES_PER_CHANGE = 100
LONG_TEXT = 60
CONTEXT_WORDS = 25

# Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = re.compile(r"[\u3000-\u9fff]|[^\s\u3000-\u9fff]++ ?|\s")
_canonical = json.JSONEncoder(sort_keys=True).encode

Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Change:
    """A side holds one value, or none where the value was added or removed."""

    path: Path
    before: Sequence[Json]
    after: Sequence[Json]


def render_diff(before: Json, after: Json) -> SafeString:
    """Each change under its path. Empty when the two are the same value."""
    comparison = Comparison()
    try:
        changes = list(islice(comparison.changes((), before, after), MAX_CHANGES + 1))
        if len(changes) > MAX_CHANGES:
            changes = [Change((), [before], [after])]
        rows = "".join(_row(change, comparison) for change in changes)
    except (RecursionError, ValueError):
        return PAST_LIMITS
    return SafeString(rows and f'<ul class="value-diff">{rows}</ul>')


class Comparison:
    """Compares in detail for a limited number of steps, then reports whole values as replaced."""

    def __init__(self) -> None:
        self.steps_left = MAX_STEPS

    def afford(self, steps: int) -> bool:
        if steps > self.steps_left:
            return False
        self.steps_left -= steps
        return True

    def changes(self, path: Path, before: Json, after: Json) -> Iterator[Change]:
        old, new = _canonical(before), _canonical(after)
        if old == new:
            return
        reading = (len(old) + len(new)) // 20
        match before, after:
            case dict(), dict() if self.afford(reading + 20 * (len(before) + len(after))):
                yield from self._fields(path, before, after)
            case list(), list() if self.afford(reading + 20 * (len(before) + len(after))):
                yield from self._entries(path, before, after)
            case _:
                yield Change(path, [before], [after])

    def _fields(self, path: Path, before: JsonObject, after: JsonObject) -> Iterator[Change]:
        for key in before | after:
            if key not in after:
                yield Change((*path, key), [before[key]], [])
            elif key not in before:
                yield Change((*path, key), [], [after[key]])
            else:
                yield from self.changes((*path, key), before[key], after[key])

    def _entries(self, path: Path, before: list[Json], after: list[Json]) -> Iterator[Change]:
        old, new = list(map(_canonical, before)), list(map(_canonical, after))
        for kind, old_start, old_end, new_start, new_end in Matcher(self, old, new).get_opcodes():
            if kind == "equal":
                continue
            removed, added = range(old_start, old_end), range(new_start, new_end)
            for was, now in zip(removed, added, strict=False):
                yield from self.changes((*path, now), before[was], after[now])
            for was in removed[len(added) :]:
                yield Change((*path, was), [before[was]], [])
            for now in added[len(removed) :]:
                yield Change((*path, now), [], [after[now]])


class Matcher(SequenceMatcher[str]):
    """difflib is cubic at worst. This one stops finding matches when the steps run out."""

    b2j: dict[str, list[int]]  # Documented, but missing from the type stubs.

    def __init__(
        self, comparison: Comparison, old: list[str], new: list[str], autojunk: bool = False
    ) -> None:
        super().__init__(None, old, new, autojunk=autojunk)
        self.comparison, self.old = comparison, old
        self.repeats = Counter({each: len(places) for each, places in self.b2j.items()})

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        span = self.old[alo:ahi]
        if self.comparison.afford(len(span) + sum(self.repeats[each] for each in span)):
            return super().find_longest_match(alo, ahi, blo, bhi)
        return Match(alo, blo, 0)


def _row(change: Change, comparison: Comparison) -> str:
    steps = (render_key(s) if isinstance(s, str) else f"item {s + 1}" for s in change.path)
    path = " &rsaquo; ".join(steps) or "Whole value"
    match change.before, change.after:
        case [str(old)], [str(new)] if (
            _is_prose(old) and _is_prose(new) and comparison.afford((len(old) + len(new)) // 2)
        ):
            summary, shown = "changed", _words(old, new, comparison)
        case _:
            summary = _summary(change)
            shown = _side("del", "Was", change.before) + _side("ins", "Now", change.after)
    return f'<li><p class="diff-path">{path} <small>{summary}</small></p>{shown}</li>'


def _is_prose(text: str) -> bool:
    return len(text) > LONG_TEXT and not _WORD.fullmatch(text)


def _summary(change: Change) -> str:
    if not change.before or not change.after:
        return "added" if change.after else "removed"
    old, new = _kind(change.before[0]), _kind(change.after[0])
    return "changed" if old == new else f"changed from {old} to {new}"


def _kind(value: Json) -> str:
    return {
        str: "text",
        int: "a whole number",
        float: "a decimal number",
        bool: "true or false",
        list: "a list",
        dict: "a set of fields",
    }.get(type(value), "no value")


def _side(tag: str, label: str, values: Sequence[Json]) -> str:
    return "".join(
        f'<div class="diff-side"><small>{label}</small>'
        f'<{tag} class="json-value">{Layout(NODES_PER_CHANGE).value(value)}</{tag}></div>'
        for value in values
    )


def _words(before: str, after: str, comparison: Comparison) -> str:
    old, new = _WORD.findall(before), _WORD.findall(after)
    pieces = []
    for kind, old_start, old_end, new_start, new_end in Matcher(comparison, old, new).get_opcodes():
        if kind == "equal":
            pieces.append(_unchanged(old[old_start:old_end]))
        else:
            pieces.append(
                _replaced("".join(old[old_start:old_end]), "".join(new[new_start:new_end]))
            )
    return f'<div class="plain-text diff-words" dir="auto">{"".join(pieces)}</div>'


def _replaced(old: str, new: str) -> str:
    space = " " if old.endswith(" ") and new.endswith(" ") else ""
    return (
        _changed("del", old.removesuffix(space)) + _changed("ins", new.removesuffix(space)) + space
    )


def _changed(tag: str, text: str) -> str:
    shown = escaped(text).replace("\n", "↵\n")
    return shown and f"<{tag}>{shown}</{tag}>"


def _unchanged(words: list[str]) -> str:
    if len(words) <= 4 * CONTEXT_WORDS:
        return escaped("".join(words))
    head, middle, tail = (
        "".join(part)
        for part in (
            words[:CONTEXT_WORDS],
            words[CONTEXT_WORDS:-CONTEXT_WORDS],
            words[-CONTEXT_WORDS:],
        )
    )
    folded = fold(counted(len(middle), "unchanged character"), escaped(middle))
    return escaped(head) + folded + escaped(tail)
