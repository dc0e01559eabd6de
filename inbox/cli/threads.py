"""thread history and thread tree."""

import json
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from reviewqueue.core.access import OPERATOR, find_inbox
from reviewqueue.display import visible
from reviewqueue.lib.errors import Invalid, Refused
from reviewqueue.models import Inbox, Thread
from reviewqueue.sources.base import SourceError
from reviewqueue.sources.kinds import kinds_that
from reviewqueue.sync.owners import Owners
from reviewqueue.threads import history
from reviewqueue.threads.client import PAGE_SECONDS, connect
from reviewqueue.threads.history import TimelineRow


@dataclass(frozen=True)
class Branch:
    """Checkpoints that follow one another, oldest first, and the ways on from the last."""

    steps: list[TimelineRow]
    branches: list["Branch"]


def show_history(options: Namespace) -> None:
    steps = _read(options)
    if options.json:
        _print_json(options, steps, checkpoints=[_described(step) for step in steps])
    else:
        _print_lines(steps, [_line(step) for step in steps])


def show_tree(options: Namespace) -> None:
    steps = _read(options)
    roots = _grow(steps)
    if options.json:
        _print_json(options, steps, branches=[_described_branch(root) for root in roots])
    else:
        _print_lines(steps, [line for root in roots for line in _drawn(root, "", "")])


def _read(options: Namespace) -> list[TimelineRow]:
    try:
        with connect(_inbox(options), PAGE_SECONDS) as client:
            client.thread(options.thread)
            return history.steps(client.history(options.thread, options.limit))
    except SourceError as error:
        raise Refused(f"The thread could not be read. {error}") from None


def _inbox(options: Namespace) -> Inbox:
    if options.inbox:
        return find_inbox(OPERATOR, options.inbox)
    if not options.thread.isprintable():
        raise Invalid("The thread's id holds an invisible character. Remove it and try again.")
    kinds = kinds_that(lambda kind: kind.has_threads)
    inboxes = Inbox.objects.filter(removed_at=None, kind__in=kinds).order_by("slug")
    # A thread's row stays with its old inbox until it asks again.
    owners = [
        Owners.of(row.deployment).owner(row.graph, row.assistant) or row.inbox_id
        for row in Thread.objects.filter(key=options.thread)
    ]
    likely = list(inboxes.filter(pk__in=owners)) or list(inboxes)
    if len(likely) != 1:
        slugs = ", ".join(inbox.slug for inbox in likely) or "none"
        raise Invalid(f"Say which inbox has this thread, with --inbox SLUG. It can be: {slugs}.")
    return likely[0]


def _grow(steps: list[TimelineRow]) -> list[Branch]:
    known = {step.checkpoint.id for step in steps}
    children = defaultdict(list)
    for step in reversed(steps):
        parent = step.checkpoint.parent_id
        children[parent if parent in known else ""].append(step)

    def branch(first: TimelineRow) -> Branch:
        line = [first]
        while len(following := children[line[-1].checkpoint.id]) == 1:
            line += following
        return Branch(line, [branch(step) for step in following])

    return [branch(step) for step in children[""]]


def _drawn(branch: Branch, first: str, rest: str) -> Iterator[str]:
    for position, step in enumerate(branch.steps):
        yield f"{rest if position else first}{'◆' if step.paused else '●'} {_line(step)}"
    for each in branch.branches:
        last = each is branch.branches[-1]
        yield from _drawn(each, rest + ("└─" if last else "├─"), rest + ("  " if last else "│ "))


def _line(step: TimelineRow) -> str:
    checkpoint = step.checkpoint
    when = f"{checkpoint.created_at:%Y-%m-%d %H:%M:%S} UTC" if checkpoint.created_at else ""
    marks = f"[{', '.join(step.marks)}]" if step.marks else ""
    said = [*step.questions, *map(history.gist, step.errors)]
    return visible("  ".join(filter(None, [checkpoint.id, when, step.label, marks, *said])))


def _described(step: TimelineRow) -> dict[str, object]:
    checkpoint = step.checkpoint
    return {
        "id": checkpoint.id,
        "parent_id": checkpoint.parent_id or None,
        "created_at": checkpoint.created_at.isoformat() if checkpoint.created_at else None,
        "source": checkpoint.source,
        "step": checkpoint.step,
        "next": checkpoint.nodes,
        "questions": checkpoint.questions,
        "errors": step.errors,
        "current": step.current,
        "on_current_branch": step.on_current_branch,
    }


def _described_branch(branch: Branch) -> dict[str, object]:
    return {
        "checkpoints": [_described(step) for step in branch.steps],
        "branches": [_described_branch(each) for each in branch.branches],
    }


def _print_json(options: Namespace, steps: list[TimelineRow], **body: object) -> None:
    head = {"thread_id": options.thread, "complete": not history.cut_short(steps)}
    print(json.dumps(head | body, indent=2))


def _print_lines(steps: list[TimelineRow], lines: list[str]) -> None:
    print("\n".join(lines) or "The thread has not run, so it has no checkpoints.")
    if history.cut_short(steps):
        print(f"These are the newest {len(steps)}. --limit shows up to {history.MOST}.")
