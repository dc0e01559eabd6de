"""A payload as it would read had the agent asked for what a reviewer has edited it to."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from reviewqueue.lib.jsontext import Json, JsonObject, digest, dump, same
from reviewqueue.questions.model import Answer, Kind, Missing, Part


def edited_payload(
    payload: Json, kind: Kind, parts: Sequence[Part], answers: Sequence[Answer]
) -> Json | Missing:
    """The payload itself if nothing is edited. Missing where an edit's place is not certain."""
    edits = [_changes(payload, part, answer) for part, answer in zip(parts, answers, strict=False)]
    if not any(edits):
        return payload
    # Not deepcopy: equal large values can be one object, and would stay one in its copy.
    edited: Json = json.loads(dump(payload))
    # All are found first, since an edit can make one call look like another.
    places = _places(edited, kind, parts)
    for place, edit in zip(places, edits, strict=False):
        if place is not None:
            place.update(edit)
        elif edit:
            return Missing.VALUE
    return edited


def _changes(payload: Json, part: Part, answer: Answer) -> JsonObject:
    if answer.args or not isinstance(answer.value, dict):
        return answer.args or {}
    # A form is an edit only where it gives a value of the question anew.
    asked = part.args or (payload if isinstance(payload, dict) else {})
    return {key: new for key, new in answer.value.items() if not same(asked.get(key, new), new)}


def _places(payload: Json, kind: Kind, parts: Sequence[Part]) -> list[JsonObject | None]:
    """The object that holds each part's arguments. Equal calls are taken in their order."""
    whole = (
        payload.get("state") if kind == Kind.BREAKPOINT and isinstance(payload, dict) else payload
    )
    places = [whole if isinstance(whole, dict) else None] * len(parts)
    if kind == Kind.BREAKPOINT:
        return places
    objects, arguments = list(_objects(payload)), [part.args for part in parts]
    for keys in {frozenset(args) for args in arguments if args}:
        holders = _by_values(objects, keys)
        for values, sharing in _by_values(arguments, keys).items():
            is_certain = len(holders[values]) == len(sharing)
            for order, index in enumerate(sharing):
                if arguments[index].keys() == keys:
                    places[index] = objects[holders[values][order]] if is_certain else None
    return places


def _by_values(objects: Sequence[JsonObject], keys: frozenset[str]) -> dict[str, list[int]]:
    """The indexes of those that have all these keys, by what they hold under them."""
    found = defaultdict(list)
    for index, each in enumerate(objects):
        if each.keys() >= keys:
            found[digest([each[key] for key in sorted(keys)])].append(index)
    return found


def _objects(value: Json) -> Iterator[JsonObject]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _objects(each)
