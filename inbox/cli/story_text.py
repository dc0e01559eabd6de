"""An item's story, for a terminal."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC

from inbox.cli.terminal import one_line, quoted
from reviewqueue.proof.story.steps import PartStep, Step


def lines(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        event = f" (event {step.sequence})" if step.sequence else ""
        yield f"{step.at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC{event}  {one_line(step.sentence)}"
        if question := step.question:
            yield quoted("\n".join(filter(None, [question.title, question.description])))
            for each in question.parts:
                if each.name or each.args:
                    yield f"  {one_line(each.name)} {_json(each.args)}"
            yield from [f"  Also {_json(question.details)}"] if question.details else []
        on_screen = bool(step.decision and step.decision.via in ("browser", "slack"))
        for part in step.decision.parts if step.decision else ():
            yield f"  {one_line(part.name) or 'Answer'}: {', '.join(_done_to(part, on_screen))}"
        yield from map(quoted, step.quotes)
        yield from (f"  {one_line(note)}" for note in step.notes)
        yield ""


def _done_to(part: PartStep, on_screen: bool) -> Iterator[str]:
    if part.shown:
        yield f"{'saw' if on_screen else 'was given'} {_json(part.shown)}"
    if part.label:
        did = "pressed" if on_screen and part.shown is not None else "answered"
        yield f"{did} “{one_line(part.label)}”"
    if part.changes:
        yield f"changed {_json(part.changes)}"
    if part.answer and part.answer.args and part.shown is None:
        yield f"with edits {_json(part.answer.args)}"
    if part.answer and part.answer.text:
        yield f"wrote {_json(part.answer.text)}"
    yield from (f"entered {_json(each)}" for each in part.value)


def _json(value: object) -> str:
    return one_line(json.dumps(value, ensure_ascii=False))
