"""Walks the chain once, and stops at the first event that is wrong."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from reviewqueue.proof.blanks import Blanks
from reviewqueue.proof.entries import Checkpoint, Entry, Fault, content_digest, link

Body = Mapping[str, Any]


@dataclass
class Findings:
    whole: bool
    events: int = 0
    last: int = 0
    last_hash: str = ""
    erased: int = 0
    masked: int = 0


def check_whole(
    entries: Iterator[Entry],
    checkpoints: Sequence[Checkpoint],
    check_end: Callable[[Findings], None],
    check_more: Callable[[Entry, Body], None] = lambda entry, body: None,
) -> Findings:
    found = Findings(whole=True)
    kept: dict[int, set[str]] = {}
    for each in checkpoints:
        kept.setdefault(each.sequence, set()).add(each.hash)
    first_masked: dict[str, int] = {}  # By inbox.
    may_mask: set[str] = set()
    with closing(Blanks()) as blanks:
        for entry in entries:
            body = _parse(entry)
            if (body["sequence"] if body else entry.sequence) != found.last + 1:
                raise _misplaced(entry, found.last + 1, entries)
            body = _check_one(entry, body, found)
            check_more(entry, body)
            if found.last in kept and kept[found.last] != {entry.hash}:
                raise _rewritten(found.last, [each for each in kept if each < found.last])
            if entry.words and entry.words.erased:
                blanks.add(found.last)
            if entry.words and entry.words.masked:
                first_masked.setdefault(str(body.get("inbox")), found.last)
            if _turns_masking_on(body):
                may_mask.add(str(body.get("inbox")))
            erased = body["facts"].get("events") if body["kind"].endswith(".erased") else None
            if isinstance(erased, list):
                blanks.explain(erased)
        if (reached := max(kept, default=0)) > found.last:
            raise Fault(
                f"Event {found.last + 1} is missing: the record ends at event {found.last}, "
                f"but a checkpoint was taken at event {reached}."
            )
        check_end(found)  # First, since an erasure may be among what was cut off.
        if blank := blanks.first_unexplained():
            raise Fault(f"Event {blank} has lost its contents, and no later event erased them.")
    for inbox, number in first_masked.items():
        if inbox not in may_mask:
            raise Fault(
                f"Event {number} has been changed: its contents are marked as masked, "
                "but its inbox has never masked anything."
            )
    return found


def check_each(entries: Iterator[Entry]) -> Findings:
    """For a selection, of which nothing can show that it is complete."""
    found = Findings(whole=False)
    for entry in entries:
        if entry.sequence <= found.last:
            raise Fault(f"Event {entry.sequence} is out of order: it follows event {found.last}.")
        _check_one(entry, _parse(entry), found)
    return found


def _check_one(entry: Entry, body: Body | None, found: Findings) -> Body:
    number = body["sequence"] if body else entry.sequence
    follows = number == found.last + 1
    if body is None or entry.hash != link(entry.previous, entry.body):
        # The one before would still look sound if it had been given a new hash of its own.
        other = f", or event {found.last} has been replaced" if follows and found.last else ""
        raise Fault(f"Event {entry.sequence} does not match its hash. It has been changed{other}.")
    if follows and entry.previous != found.last_hash:
        raise Fault(
            f"Event {found.last or 1} is not what event {number} was chained to. "
            "One of them has been replaced."
        )
    for key, copy in entry.copies.items():
        if key not in body or copy != body[key]:
            raise Fault(f"Event {number} has been changed: its {key} is not what was hashed.")
    words = entry.words
    if (words is None) != (body.get("content") is None):
        raise Fault(f"Event {number} has been changed: contents have been added or removed.")
    if words and words.masked:
        found.masked += 1
    elif words and words.erased:
        found.erased += 1
    elif words and content_digest(words.salt, words.text) != body["content"]:
        raise Fault(f"Event {number} has been changed: its contents do not match their digest.")
    found.events, found.last, found.last_hash = found.events + 1, number, entry.hash
    return body


def _turns_masking_on(body: Body) -> bool:
    masks = body["facts"].get("mask") or body["facts"].get("patterns")
    return body["kind"] == "inbox.personal_data_changed" and bool(masks)


def _parse(entry: Entry) -> Body | None:
    with suppress(ValueError, TypeError, RecursionError):
        match body := json.loads(entry.body):
            case {"sequence": int(), "kind": str(), "facts": dict()}:
                return body  # type: ignore[no-any-return]
    return None


def _number(entry: Entry) -> int:
    body = _parse(entry)
    return int(body["sequence"]) if body else entry.sequence


def _misplaced(entry: Entry, expected: int, rest: Iterator[Entry]) -> Fault:
    number = _number(entry)
    if number < expected and entry.sequence != expected:
        return Fault(f"Event {number} is out of order: it comes again after event {expected - 1}.")
    with suppress(Fault):
        if any(_number(later) == expected for later in rest):
            return Fault(f"Event {expected} is out of order: event {number} is in its place.")
    if entry.sequence == expected:
        return Fault(f"Event {expected} has been changed: its number is now {number}.")
    return Fault(f"Event {expected} is missing: the next event is {number}.")


def _rewritten(sequence: int, confirmed: Sequence[int]) -> Fault:
    return Fault(
        f"Event {sequence} does not match its checkpoint. The record has been rewritten between "
        f"events {max(confirmed, default=0) + 1} and {sequence}, "
        "or the checkpoint was taken from another record."
    )
