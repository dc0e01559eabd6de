"""The middleware's per-call mode: one tool call, whose decisions are in the response schema."""

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.dialects import tool_calls
from reviewqueue.questions.form import DialectInput, Form, NearMiss, without
from reviewqueue.questions.model import Question
from reviewqueue.questions.schemas import properties, resolved
from reviewqueue.questions.wording import actions_title


def read(seen: DialectInput) -> Form | None:
    payload, schema = seen.payload, seen.schema
    if not isinstance(payload, dict) or payload.get("type") != "tool_approval":
        return None
    if not isinstance(schema, dict):
        raise NearMiss("it has no response_schema to say which decisions are allowed")
    root = resolved(schema, schema)
    union = root.get("oneOf", root.get("anyOf"))
    allowed: list[Json] = []
    args_schema: Json = None
    for branch in union if isinstance(union, list) else [root]:
        fields = properties(branch, schema)
        allowed.append(_constant(resolved(fields.get("type"), schema)))
        if allowed[-1] == "edit":
            args_schema = _args_schema(fields, schema, payload.get("name"))
    part = tool_calls.part(payload, payload.get("args"), allowed, args_schema)
    details = without(payload, "type", "name", "args", "description")
    question = Question("per_call", actions_title([part.name]), (part,), details=details or None)
    return Form(question, lambda answers, reviewer: tool_calls.decision(part, answers[0]))


def _constant(schema: JsonObject) -> Json:
    listed = schema.get("enum")
    return listed[0] if isinstance(listed, list) and len(listed) == 1 else schema.get("const")


def _args_schema(edit: JsonObject, root: JsonObject, tool: Json) -> Json:
    """The tool's own schema, with the definitions that it may refer to."""
    action = properties(edit.get("edited_action"), root)
    if "args" not in action or _constant(resolved(action.get("name"), root)) not in (None, tool):
        raise NearMiss("its response_schema does not describe an edit of this tool")
    schema = resolved(action["args"], root)
    return {key: root[key] for key in ("$defs", "definitions") if key in root} | schema
