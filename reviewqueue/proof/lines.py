"""The export as JSON Lines. Every line is an event, so that any tool for logs can read it."""

import codecs
import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, count

from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid
from reviewqueue.proof.checking import Findings, check_each, check_whole
from reviewqueue.proof.entries import Checkpoint, Entry, Fault, Words

COPIED = ("at", "kind", "actor", "via", "inbox", "item", "facts")
LONGEST_LINE = 512 * 1024 * 1024
NOT_AN_EXPORT = (
    "This is not an audit export, or its first line is damaged. Give the JSON Lines that "
    "`audit export` wrote, with one event on each line. CSV cannot be checked."
)


def line(entry: Entry, filters: Mapping[str, str], end: Mapping[str, int] | None) -> str:
    """`end` goes on the last line alone."""
    fields: dict[str, object] = {"sequence": entry.sequence}
    with suppress(ValueError, TypeError, KeyError):  # Damage is for verify to name.
        body = json.loads(entry.body)
        fields |= {key: body[key] for key in COPIED}
    fields |= {
        "content": _written(entry.words),
        "body": entry.body,
        "previous": entry.previous,
        "hash": entry.hash,
    }
    if filters:
        fields["filter"] = dict(filters)
    if end:
        fields["end"] = dict(end)
    return jsontext.dump(fields) + "\n"


def verify(
    file: io.BufferedReader,
    checkpoints: Sequence[Checkpoint],
    seen: Callable[[Entry], None] = lambda _: None,
) -> Findings:
    """`seen` is given each entry before it is checked."""
    export = _Export(file)
    entries = export.entries(seen)
    first = next(entries, None)
    if first is None:
        raise Invalid("The file holds no events, so there is nothing to check.")
    if export.filters is None:
        return check_whole(chain([first], entries), checkpoints, export.check_end)
    if checkpoints:
        raise Invalid(
            "This export is filtered, so a checkpoint cannot prove it complete. "
            "Check a whole export, or leave out --checkpoint."
        )
    found = check_each(chain([first], entries))
    export.check_end(found)
    return found


class _Export:
    def __init__(self, file: io.BufferedReader) -> None:
        # Windows PowerShell saves what is redirected as UTF-16.
        wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self.text = io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", errors="replace")
        self.filters: object = None
        self.end: object = None

    def entries(self, seen: Callable[[Entry], None]) -> Iterator[Entry]:
        last = None
        for number in count(1):
            if not (text := self.text.readline(LONGEST_LINE)):
                return
            if text.isspace():
                continue
            try:
                ended, fields = self.end is not None, _DECODER.decode(text)
                filters, self.end = fields.pop("filter", None), fields.pop("end", None)
                entry = _read(fields)
            except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
                if last is None:
                    raise Invalid(NOT_AN_EXPORT) from None
                lost = f"Event {last + 1}" if self.filters is None else f"The event after {last}"
                raise Fault(
                    f"{lost} is damaged or cut short: line {number} cannot be read as an event."
                ) from None
            if ended:
                raise Fault(
                    f"Event {last} has been changed: it is marked as the last, "
                    "but more lines follow."
                )
            if last is None:
                self.filters = filters
            elif filters != self.filters:
                raise Fault(f"Event {entry.sequence} has a different filter from the first line.")
            last = entry.sequence
            seen(entry)
            yield entry

    def check_end(self, found: Findings) -> None:
        match self.end:
            case {"lines": int(lines), "head": int(head), **other} if not other:
                if found.whole and head > found.last:
                    raise Fault(
                        f"Event {found.last + 1} is missing: the record had {head} events when "
                        "this was exported."
                    )
                if lines != found.events:
                    raise Fault(f"This export was written with {lines} events, not {found.events}.")
            case _:
                lost = f"Event {found.last + 1} is" if found.whole else "Events are"
                raise Fault(f"{lost} missing: the export is cut short after event {found.last}.")


def _each_key_once(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Otherwise another reader could take a value that was never checked."""
    if len(fields := dict(pairs)) != len(pairs):
        raise ValueError
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_each_key_once)


def _written(words: Words | None) -> object:
    if words is None:
        return None
    if words.masked:
        return {"masked": words.text}
    return {"erased": True} if words.erased else {"text": words.text, "salt": words.salt}


def _read(fields: dict[str, object]) -> Entry:
    match fields.pop("content"):
        case None:
            words = None
        case {"text": str(text), "salt": str(salt), **other} if not other:
            words = Words(text, salt)
        case {"masked": str(text), **other} if not other:
            words = Words(text, masked=True)
        case {"erased": True, **other} if not other:
            words = Words()
        case _:
            raise ValueError
    match fields:
        case {"body": str(body), "previous": str(previous), "hash": str(own), **copies}:
            if isinstance(sequence := copies["sequence"], int):
                # Whatever else the line says, or leaves out, has to agree with the body.
                return Entry(sequence, body, previous, own, words, dict.fromkeys(COPIED) | copies)
    raise ValueError
