"""The one validation that every answer passes, whichever dialect asked."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from reviewqueue.lib.jsontext import MAX_DEPTH, Json, JsonObject, digest, levels, only, same
from reviewqueue.questions import schemas
from reviewqueue.questions.form import Checked, Form
from reviewqueue.questions.model import (
    Answer,
    Asks,
    Choice,
    InvalidAnswer,
    Missing,
    Part,
    Problem,
    Reading,
    Tone,
)
from reviewqueue.questions.schemas import Path
from reviewqueue.questions.stored import question_to_json
from reviewqueue.questions.wording import one_line, shown

# A LangGraph server turns any other integer into a float, and NUL into U+FFFD.
WHOLE_NUMBERS = range(-(2**63), 2**64)
UNSENDABLE = re.compile("[\x00\ud800-\udfff]")

_FIELDS = {Asks.ARGS: "args", Asks.TEXT: "text", Asks.OPTIONAL_TEXT: "text", Asks.VALUE: "value"}
_NOUNS = {"args": "changed arguments", "text": "text", "value": "a value"}


def reading_of(form: Form, schema: Json = None) -> Reading:
    """The schema is the one that the resume value as a whole must satisfy."""
    if schema is not None and schemas.flaw(schema):
        schema = None
    # A rule's name is not part of the form, so renaming one refuses nobody's answer.
    drawn = question_to_json(replace(form.question, rule=""))
    version = digest([drawn, form.settings, schema])[:16]
    return Reading(form.question, version, partial(_resume, form, schema))


def _resume(form: Form, schema: Json, answers: Sequence[Answer], reviewer: str) -> Json:
    parts = form.question.parts
    if not parts:
        raise InvalidAnswer(Problem("This question is too large to show, so it takes no answer."))
    if len(answers) != len(parts):
        wanted = "one answer" if len(parts) == 1 else f"{len(parts)} answers, one for each part"
        raise InvalidAnswer(Problem(f"This question takes {wanted}, but got {len(answers)}."))
    checked: list[Checked] = []
    problems: list[Problem] = []
    for index, (part, answer) in enumerate(zip(parts, answers, strict=True)):
        try:
            checked.append(_check(index, part, answer))
        except InvalidAnswer as invalid:
            problems += invalid.problems
    if problems:
        raise InvalidAnswer(*problems)
    value = form.write(checked, reviewer)
    _refuse(list(_unsendable(value)), 0 if len(parts) == 1 else None)
    if schema is not None:
        _refuse(schemas.violations(schema, value), 0 if len(parts) == 1 else None)
    return value


def _check(index: int, part: Part, answer: Answer) -> Checked:
    choice = part.choice(answer.choice)
    if choice is None:
        offered = one_line(", ".join(each.id for each in part.choices), 200)
        message = f"{shown(answer.choice)} is not a choice here. Choose from: {offered}."
        raise InvalidAnswer(Problem(message, index, "choice"))
    field = _field(index, choice, answer)
    if field == "args":
        return Checked(choice, _edited(index, part, answer.args or {}))
    if field == "text":
        text = answer.text if answer.text and answer.text.strip() else ""
        if not text and choice.asks is not Asks.OPTIONAL_TEXT:
            message = f"“{choice.label}” needs some text. Write it, then send again."
            raise InvalidAnswer(Problem(message, index, "text"))
        _refuse(list(_unsendable(text)), index, "text")
        return Checked(choice, part.args, text, text if choice.asks is Asks.VALUE else None)
    if field == "value":
        if answer.value is Missing.VALUE:
            raise InvalidAnswer(Problem("Give a value to send.", index, "value"))
        _refuse(list(_unsendable(answer.value)), index, "value")
        if choice.schema is not None:
            _refuse(schemas.violations(choice.schema, answer.value), index, "value")
        return Checked(choice, part.args, value=answer.value)
    return Checked(choice, part.args)


def _field(index: int, choice: Choice, answer: Answer) -> str:
    """The key that this choice reads. Any other is refused, since it would be dropped."""
    given = {
        "args": answer.args is not None,
        "text": answer.text is not None,
        "value": answer.value is not Missing.VALUE,
    }
    field = _FIELDS.get(choice.asks, "")
    if field == "value" and choice.schema is None and given["text"] and not given["value"]:
        field = "text"
    advice = "Undo that, or choose another answer."
    if unread := [key for key in given if given[key] and key != field]:
        raise InvalidAnswer(
            *(
                Problem(f"“{choice.label}” does not send {_NOUNS[key]}. {advice}", index, key)
                for key in unread
            )
        )
    return field


def _edited(index: int, part: Part, edits: JsonObject) -> JsonObject:
    known = part.args.keys() | schemas.properties(part.args_schema, part.args_schema).keys()
    unknown = [name for name in edits if name not in known]
    _refuse([((name,), "is not one of the arguments") for name in unknown], index, "args")
    changed = {
        name: value
        for name, value in edits.items()
        if name not in part.args or not same(value, part.args[name])
    }
    _refuse(list(_unsendable(changed)), index, "args")
    accept = next((c for c in part.choices if c.tone is Tone.YES and c.asks is Asks.NOTHING), None)
    if accept and not changed:
        message = f"Nothing was changed. Change a value, or choose “{accept.label}”."
        raise InvalidAnswer(Problem(message, index, "args"))
    args = part.args | changed
    if part.args_schema is not None:
        _refuse(schemas.violations(part.args_schema, args), index, "args")
    return args


def _unsendable(value: Json) -> Iterator[tuple[Path, str]]:
    """Finding the place of a fault is slow, so it first looks whether there is one."""
    for depth, level in enumerate(levels(value)):
        words = "".join(chain(only(str, level), chain.from_iterable(only(dict, level))))
        if (
            depth > MAX_DEPTH
            or UNSENDABLE.search(words)
            or not all(map(WHOLE_NUMBERS.__contains__, only(int, level)))
            or not all(map(math.isfinite, only(float, level)))
        ):
            return _faults(value, ())
    return iter(())


def _faults(value: Json, path: Path) -> Iterator[tuple[Path, str]]:
    if len(path) > MAX_DEPTH:
        yield path[:1], f"is nested more than {MAX_DEPTH} levels deep"
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _faults(key, path)
            yield from _faults(member, (*path, key))
    elif isinstance(value, list):
        for position, member in enumerate(value):
            yield from _faults(member, (*path, position))
    elif isinstance(value, str) and (found := UNSENDABLE.search(value)):
        yield path, f"holds a character (U+{ord(found[0]):04X}) that would not arrive unchanged"
    elif isinstance(value, int) and value not in WHOLE_NUMBERS:
        yield path, "is a whole number too large to arrive unchanged: the server would round it"
    elif isinstance(value, float) and not math.isfinite(value):
        yield path, "is not a number that can be sent"


def _refuse(faults: Sequence[tuple[Path, str]], part: int | None, field: str = "") -> None:
    """Without a field, the paths lie in the resume value, which no input on a page matches."""
    if faults:
        raise InvalidAnswer(
            *(
                Problem(f"{_subject(path, field)} {demand}.", part, field, path if field else ())
                for path, demand in faults[:20]
            )
        )


def _subject(path: Path, field: str) -> str:
    steps = (f"entry {step + 1}" if isinstance(step, int) else step for step in path)
    place = f"“{one_line(' > '.join(steps))}”"
    if not field:
        return f"In the value for the agent, {place}" if path else "The value for the agent"
    return place if path else {"args": "The edit", "text": "The text"}.get(field, "The answer")
