"""A tool call under review, as both modes of LangChain's middleware put it and read it back."""

import ast
import json
from collections.abc import Sequence
from contextlib import suppress

from reviewqueue.lib.jsontext import Json, JsonObject, same
from reviewqueue.questions.form import Checked, NearMiss, optional_text
from reviewqueue.questions.model import Asks, Choice, Part, Tone
from reviewqueue.questions.wording import shown

_CHOICES = (
    Choice("approve", "Approve", Tone.YES),
    Choice("edit", "Approve edited", Tone.YES, Asks.ARGS),
    Choice("reject", "Reject", Tone.NO, Asks.OPTIONAL_TEXT),
    Choice(
        "respond",
        "Respond",
        Tone.NEUTRAL,
        Asks.TEXT,
        hint="This is not a rejection: the model is told that the tool ran and returned your text.",
    ),
)
_MAX_REPEAT = 100_000


def part(request: JsonObject, args: Json, allowed: Json, args_schema: Json) -> Part:
    name = request.get("name")
    if not isinstance(name, str) or not isinstance(args, dict):
        raise NearMiss("a request lacks a tool's name or its args")
    if not isinstance(allowed, list) or not allowed:
        raise NearMiss(f"it allows no decision on {shown(name)}")
    for word in allowed:
        if word not in [choice.id for choice in _CHOICES]:
            raise NearMiss(f"it names the unknown decision {shown(word)}")
    choices = tuple(choice for choice in _CHOICES if choice.id in allowed)
    description = optional_text(request, "description")
    lead, default, tail = description.partition(f"\n\nTool: {name}\nArgs: ")
    if default and _repeats(tail, args):
        description = lead
    return Part(name, args, choices, description, not default, args_schema)


def decision(part: Part, answer: Checked, edit_keys: Sequence[str] = ("edited_action",)) -> Json:
    written: JsonObject = {"type": answer.choice.id}
    if answer.choice.id == "edit":
        for key in edit_keys:
            written[key] = {"name": part.name, "args": answer.args}
    if answer.text:
        written["message"] = answer.text
    return written


def _repeats(tail: str, args: JsonObject) -> bool:
    """Python prints the arguments with repr, and JavaScript as indented JSON."""
    if tail in (repr(args), json.dumps(args, indent=2, ensure_ascii=False)):
        return True
    # A server may have reordered the keys. Printing again proves that parsing skipped nothing.
    if len(tail) <= _MAX_REPEAT:
        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            printed = ast.literal_eval(tail)
            return repr(printed) == tail and same(printed, args)
    return False
