"""LangChain's HumanInTheLoopMiddleware and deepagents, from Python or JavaScript."""

from collections.abc import Sequence

from reviewqueue.lib.jsontext import Json, JsonObject, same
from reviewqueue.questions.dialects import tool_calls
from reviewqueue.questions.form import (
    Checked,
    DialectInput,
    Form,
    NearMiss,
    leftovers,
    objects,
    without,
)
from reviewqueue.questions.model import Part, Question
from reviewqueue.questions.wording import actions_title, shown

_EDIT_KEYS = {"action_requests": "edited_action", "actionRequests": "editedAction"}
_CONFIGS = ("review_configs", "reviewConfigs")
_ARGS = ("args", "arguments")
_NAME = ("action_name", "actionName")
_ALLOWED = ("allowed_decisions", "allowedDecisions")
_SCHEMA = ("args_schema", "argsSchema")


def read(seen: DialectInput) -> Form | None:
    payload = seen.payload
    if not isinstance(payload, dict) or not payload.keys() & _EDIT_KEYS.keys():
        return None
    requests = objects(_spelled(payload, *_EDIT_KEYS), "action_requests")
    configs = objects(_spelled(payload, *_CONFIGS), "review_configs")
    by_name = _by_name(configs)
    parts = tuple(_part(request, by_name) for request in requests)
    rest = {
        f"request {number}": without(request, "name", "description", *_ARGS)
        for number, request in enumerate(requests, 1)
    } | {
        f"review config {number}": without(config, *_NAME, *_ALLOWED, *_SCHEMA)
        for number, config in enumerate(configs, 1)
    }
    details = leftovers(**rest) | without(payload, *_EDIT_KEYS, *_CONFIGS)
    edit_keys = [edit_key for key, edit_key in _EDIT_KEYS.items() if key in payload]

    def write(answers: Sequence[Checked], reviewer: str) -> Json:
        pairs = zip(parts, answers, strict=True)
        return {"decisions": [tool_calls.decision(*pair, edit_keys) for pair in pairs]}

    title = actions_title([part.name for part in parts])
    question = Question("middleware", title, parts, details=details or None)
    return Form(question, write, settings=list(edit_keys))


def _by_name(configs: Sequence[JsonObject]) -> dict[str, list[Json]]:
    """Each tool's decisions and schema. A tool that is called twice has two equal configs."""
    found: dict[str, list[Json]] = {}
    for config in configs:
        name = _spelled(config, *_NAME)
        if not isinstance(name, str):
            raise NearMiss("a review config names no action")
        definition = [_spelled(config, *_ALLOWED), _spelled(config, *_SCHEMA)]
        if not same(found.setdefault(name, definition), definition):
            raise NearMiss(f"its review configs for {shown(name)} disagree")
    return found


def _part(request: JsonObject, configs: dict[str, list[Json]]) -> Part:
    name = request.get("name")
    if not isinstance(name, str) or name not in configs:
        raise NearMiss(f"it has no review config for {shown(name)}")
    allowed, args_schema = configs[name]
    return tool_calls.part(request, _spelled(request, *_ARGS), allowed, args_schema)


def _spelled(source: JsonObject, *spellings: str) -> Json:
    values = [source[key] for key in spellings if key in source]
    if len(values) > 1 and not same(values[0], values[1]):
        raise NearMiss(f"its {' and '.join(spellings)} disagree")
    return values[0] if values else None
