"""An MCP server's requests for input, as LangChain's MCP adapter passes them on."""

from collections.abc import Sequence

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.form import (
    Checked,
    DialectInput,
    Form,
    NearMiss,
    objects,
    optional_text,
    without,
)
from reviewqueue.questions.model import Asks, Choice, InvalidAnswer, Part, Problem, Question, Tone
from reviewqueue.questions.wording import headline, one_line, shown

_REFUSALS = (
    Choice("decline", "Decline", Tone.NO, hint="The tool call goes on without this answer."),
    Choice("cancel", "Cancel the call", hint="Asks the server to abandon the tool call."),
)


def read(seen: DialectInput) -> Form | None:
    payload = seen.payload
    if not isinstance(payload, dict) or payload.get("type") != "mcp_elicitation":
        return None
    parts = tuple(_part(request) for request in objects(payload.get("requests"), "requests"))
    if len({part.name for part in parts}) < len(parts):
        raise NearMiss("two of its requests have the same key")
    tool = optional_text(payload, "tool_name") or "A tool"
    asks = headline(parts[0].description) if len(parts) == 1 else f"{len(parts)} questions"

    def write(answers: Sequence[Checked], reviewer: str) -> Json:
        return {"responses": {parts[at].name: _response(at, a) for at, a in enumerate(answers)}}

    title = one_line(f"{tool}: {asks or 'a question'}")
    details = without(payload, "type", "requests") or None
    return Form(Question("mcp_elicitation", title, parts, details=details), write)


def _part(request: JsonObject) -> Part:
    key, mode, schema = request.get("key"), request.get("mode"), request.get("requested_schema")
    if not isinstance(key, str):
        raise NearMiss("a request has no key")
    if mode == "form" and isinstance(schema, dict):
        accept = Choice("accept", "Send", asks=Asks.VALUE, schema=schema)
        request = without(request, "requested_schema")
    elif mode == "url" and isinstance(request.get("url"), str):
        accept = Choice("accept", "Accept", Tone.YES, hint="Visit the address first.")
    else:
        raise NearMiss(f"its request {shown(key)} is neither a form nor an address")
    args = without(request, "key", "mode", "message")
    return Part(key, args, (accept, *_REFUSALS), optional_text(request, "message"), markdown=False)


def _response(part: int, answer: Checked) -> Json:
    if answer.choice.asks is not Asks.VALUE:
        return {"action": answer.choice.id}
    # MCP's own type is this narrow whatever the schema allows, and the adapter raises on the rest.
    if not isinstance(answer.value, dict) or not all(map(_flat, answer.value.values())):
        message = "Answer with named fields that hold text, numbers, true or false, or text lists."
        raise InvalidAnswer(Problem(message, part, "value"))
    return {"action": "accept", "content": answer.value}


def _flat(value: Json) -> bool:
    if isinstance(value, list):
        return all(isinstance(each, str) for each in value)
    return not isinstance(value, dict)
