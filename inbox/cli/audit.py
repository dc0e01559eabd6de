"""audit. An export is checked with no settings, so models are imported only where needed."""

import io
import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from rich.console import Console
from rich.progress import Progress

from inbox.cli import startup, story_text
from inbox.startup import schema
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.proof import lines
from reviewqueue.proof.checking import Findings
from reviewqueue.proof.entries import Checkpoint, Entry, Fault
from reviewqueue.proof.story.steps import Event
from reviewqueue.proof.story.telling import tell


def export(options: Namespace) -> None:
    from reviewqueue.audit import wording
    from reviewqueue.audit.exporting import Export
    from reviewqueue.audit.selection import Selection
    from reviewqueue.core.access import OPERATOR

    _require_record(options.inbox)
    if options.kind and options.kind.partition(".")[0] not in wording.FAMILIES:
        raise Invalid(f"--kind must start with one of: {', '.join(wording.FAMILIES)}.")
    wanted = Selection(options.inbox, options.person, options.kind, options.since, options.until)
    made = Export(OPERATOR, wanted, options.format)
    with _progress("Exporting", made.head, shown=not sys.stdout.isatty()) as reached:
        for chunk in made.chunks():
            sys.stdout.buffer.write(chunk.encode())
            reached(made.reached)
    sys.stdout.buffer.flush()
    if not made.count:
        print("No events match these filters.", file=sys.stderr)


def report(options: Namespace) -> None:
    from reviewqueue.core.access import OPERATOR
    from reviewqueue.insights.report.document import Report

    _require_record(options.inbox)
    for chunk in Report(OPERATOR, options.inbox, options.since, options.until).chunks():
        sys.stdout.buffer.write(chunk.encode())
    sys.stdout.buffer.flush()


def _require_record(slug: str) -> None:
    from reviewqueue.audit import verifying
    from reviewqueue.models import Inbox

    verifying.checkpoint()  # Refuses a database with no events, since it must be the wrong one.
    if slug and not Inbox.objects.filter(slug=slug).exists():
        raise NotFound(f"There is no inbox {slug!r}. See: review-inbox inbox list")


def checkpoint(options: Namespace) -> None:
    _open_database()
    from reviewqueue.audit import verifying

    print(verifying.checkpoint())


def verify(options: Namespace) -> None:
    checkpoints = [Checkpoint.parse(text) for text in options.checkpoint]
    if options.file is None:
        found = _verify_database(checkpoints)
    else:
        found = _verify_export(options.file, checkpoints)
    print(*_report(found, checkpoints), sep="\n")


def story(options: Namespace) -> None:
    checkpoints = [Checkpoint.parse(text) for text in options.checkpoint]
    entries: list[Entry] = []

    def keep(entry: Entry) -> None:
        if entry.copies["item"] == options.item:
            entries.append(entry)

    found = _verify_export(options.file, checkpoints, keep)
    if not entries:
        raise NotFound(f"This export has no event about item {options.item}.")
    events = [
        Event.read(each.body, json.loads((each.words and each.words.text) or "{}"))
        for each in entries
    ]
    print(*story_text.lines(tell(events)), sep="\n")
    if any(each.words and each.words.masked for each in entries):
        print("Some of these values are masked, so they could not be checked.")
    if not found.whole:
        print("Steps may be missing, so this does not prove which approvals counted.")
    print(*_report(found, checkpoints), sep="\n")


def _verify_database(checkpoints: Sequence[Checkpoint]) -> Findings:
    _open_database()
    from reviewqueue.audit import batches, triggers, verifying

    absent = ", ".join(each.name for each in triggers.missing())
    unguarded = (
        f"The database's triggers are missing or switched off ({absent}), so it would allow "
        "changes. Starting the server puts them back."
    )
    try:
        with _progress("Checking", batches.head()) as reached:
            found = verifying.verify(checkpoints, reached)
    except Fault as fault:
        raise Fault(f"{fault}\n{unguarded}") if absent else fault from None
    if absent:
        raise Fault(f"No event was found changed, of {found.events:,}.\n{unguarded}")
    return found


def _verify_export(
    name: str, checkpoints: Sequence[Checkpoint], seen: Callable[[Entry], None] = lambda _: None
) -> Findings:
    if name == "-":
        piped: io.BufferedReader = io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer))
        return lines.verify(piped, checkpoints, seen)
    with _bar() as bar, bar.open(Path(name).expanduser(), "rb", description="Checking") as file:
        return lines.verify(io.BufferedReader(cast(io.RawIOBase, file), 2**20), checkpoints, seen)


def _report(found: Findings, checkpoints: Sequence[Checkpoint]) -> Iterator[str]:
    if found.whole:
        yield f"The chain is unbroken, from event 1 to event {found.last}."
    else:
        yield f"This export is filtered. Each of its events matches its own hash: {found.events:,}."
        yield "It cannot be proved complete, or to be part of the real record. A whole export can."
    if found.erased:
        cause = "each by a later event" if found.whole else "which only a whole export can check"
        yield f"Contents erased, {cause}: {found.erased:,}."
    if found.masked:
        yield f"Contents masked, which cannot be checked against their digests: {found.masked:,}."
    if not found.whole:
        return
    if checkpoints:
        newest = max(each.sequence for each in checkpoints)
        yield f"The checkpoint confirms that nothing up to event {newest} was removed or rewritten."
    else:
        yield "Without --checkpoint, a record cut short or rewritten with new hashes can pass too."
    yield f"Its checkpoint now: {Checkpoint(found.last, found.last_hash)}"


def _open_database() -> None:
    startup.configure()
    from django.db import connection

    from reviewqueue.audit import triggers, verifying

    if triggers.EVENTS not in connection.introspection.table_names():
        raise NotFound(verifying.NO_EVENTS)
    if (tables := schema.compare()) is not schema.Tables.CURRENT:
        raise Conflict(tables.value)


def _bar(shown: bool = True) -> Progress:
    return Progress(
        console=Console(stderr=True),
        disable=not (shown and sys.stderr.isatty()),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def _progress(doing: str, total: int, shown: bool = True) -> Iterator[Callable[[int], None]]:
    with _bar(shown) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda done: bar.update(task, completed=done)
