"""LangGraph's HumanInterrupt, bare or in a list. The answer is a list of HumanResponse."""

import json
from collections.abc import Sequence
from dataclasses import replace

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.form import (
    Checked,
    DialectInput,
    Form,
    NearMiss,
    leftovers,
    objects,
    optional_text,
    without,
)
from reviewqueue.questions.model import Asks, Choice, Part, Question, Tone
from reviewqueue.questions.wording import actions_title

_CHOICES = {
    "allow_accept": Choice("accept", "Accept", Tone.YES),
    "allow_edit": Choice("edit", "Send edited", Tone.YES, Asks.ARGS),
    "allow_respond": Choice("response", "Respond", Tone.NEUTRAL, Asks.TEXT),
    "allow_ignore": Choice("ignore", "Ignore", Tone.NO),
}


def read(seen: DialectInput) -> Form | None:
    listed: list[Json] = seen.payload if isinstance(seen.payload, list) else [seen.payload]
    if not any(isinstance(each, dict) and "action_request" in each for each in listed):
        return None
    requests = [_request(each) for each in objects(listed, "requests")]
    parts = tuple(part for part, _ in requests)
    title = actions_title([part.name for part in parts])
    if len(parts) == 1:
        alone = (replace(parts[0], description=""),)
        question = Question(
            "human_interrupt", title, alone, parts[0].description, requests[0][1] or None
        )
    else:
        rest = {f"request {number}": extra for number, (_, extra) in enumerate(requests, 1)}
        question = Question("human_interrupt", title, parts, details=leftovers(**rest) or None)
    strings = seen.send_strings and any(map(_strings_matter, parts))

    def write(answers: Sequence[Checked], reviewer: str) -> Json:
        return [_response(*pair, strings) for pair in zip(parts, answers, strict=True)]

    return Form(question, write, settings=strings)


def _request(request: JsonObject) -> tuple[Part, JsonObject]:
    """The part, and whatever else the request holds."""
    action, config = request.get("action_request"), request.get("config")
    if not isinstance(action, dict):
        raise NearMiss("a request has no action_request")
    name, args = action.get("action"), action.get("args")
    if not isinstance(name, str) or not isinstance(args, dict):
        raise NearMiss("its action_request lacks an action's name or its args")
    if not isinstance(config, dict):
        raise NearMiss("it has no config to say which answers are allowed")
    for flag in _CHOICES:
        if not isinstance(config.get(flag, False), bool):
            raise NearMiss(f"its {flag} is neither true nor false")
    choices = tuple(choice for flag, choice in _CHOICES.items() if config.get(flag))
    if not choices:
        raise NearMiss("its config allows no answer")
    rest = without(request, "action_request", "config", "description") | leftovers(
        action_request=without(action, "action", "args"), config=without(config, *_CHOICES)
    )
    return Part(name, args, choices, optional_text(request, "description")), rest


def _strings_matter(part: Part) -> bool:
    typed = any(not isinstance(value, str) for value in part.args.values())
    return bool((part.choice("edit") and part.args) or (part.choice("accept") and typed))


def _response(part: Part, answer: Checked, strings: bool) -> Json:
    kind = answer.choice.id
    if kind in ("response", "ignore"):
        return {"type": kind, "args": answer.text if kind == "response" else None}
    args = answer.args
    if strings:
        args = {name: _as_string(value) for name, value in args.items()}
    return {"type": kind, "args": {"action": part.name, "args": args}}


def _as_string(value: Json) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
