"""The messages in a thread's state, whether LangChain, OpenAI or Anthropic shaped them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.sources.langgraph.checkpoints import Scope

LATEST = 4
MOST = 300

_ROLES = {
    **dict.fromkeys(("human", "user"), "Person"),
    **dict.fromkeys(("ai", "assistant", "model"), "Agent"),
    **dict.fromkeys(("system", "developer"), "System"),
    **dict.fromkeys(("tool", "function"), "Tool"),
}
_CALLS = ("tool_use", "server_tool_use", "tool_call", "function_call")
_RESULTS = ("tool_result", "function_call_output")


@dataclass(frozen=True)
class Piece:
    kind: str  # text, reasoning, or value for whatever has no better form
    value: Json


@dataclass
class Call:
    id: str
    name: str
    args: Json
    result: list[Piece] | None = None
    failed: bool = False


@dataclass
class Message:
    role: str
    name: str = ""
    pieces: list[Piece] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)


@dataclass(frozen=True)
class Conversation:
    where: tuple[str, ...]  # Any subgraphs, then the state's key.
    messages: list[Message]

    @property
    def latest(self) -> list[Message]:
        return self.messages[-LATEST:]

    @property
    def earlier(self) -> list[Message]:
        return self.messages[-MOST:-LATEST]

    @property
    def left_out(self) -> int:
        return max(0, len(self.messages) - MOST)


def conversations(scopes: Sequence[Scope]) -> list[Conversation]:
    found: list[tuple[tuple[str, ...], list[Json]]] = []
    for scope in scopes:
        values = scope.values if isinstance(scope.values, dict) else {"": scope.values}
        for key, rows in values.items():
            if isinstance(rows, list) and _is_conversation(key, rows):
                # A subgraph usually carries on its parent's messages.
                found = [(where, each) for where, each in found if each != rows[: len(each)]]
                found.append(((*scope.path, key), rows))
    return [Conversation(where, _messages(rows)) for where, rows in found]


def last_words(scopes: Sequence[Scope]) -> Message | None:
    """None unless the conversation ends with something that the agent said."""
    last = [message for each in conversations(scopes) for message in each.messages[-1:]]
    return last[0] if last and last[0].role == "Agent" and last[0].pieces else None


def _is_conversation(key: str, rows: list[Json]) -> bool:
    if key == "messages":
        return bool(rows)
    plain = [_plain(row) for row in rows if isinstance(row, dict)]
    return 0 < len(plain) == len(rows) and all(
        _role(row) in _ROLES and "content" in row for row in plain
    )


def _messages(rows: list[Json]) -> list[Message]:
    messages: list[Message] = []
    waiting: dict[str, Call] = {}
    for row in map(_plain, rows):
        role = _role(row)
        speaker = "" if row.get("type") in _CALLS else _text(row, "name")
        message = Message(_ROLES.get(role, role or "Message"), speaker)
        paired = False
        for block in _blocks(row, message.role):
            kind = _text(block, "type")
            if kind in _CALLS:
                call = _call(block)
                # LangChain lists a provider's call twice: as a block, and in tool_calls.
                if not call.id or all(call.id != each.id for each in message.calls):
                    message.calls.append(call)
                    waiting[call.id] = call
            elif kind in _RESULTS:
                pieces = list(map(_decoded, _pieces(block.get("content", block.get("output")))))
                key = _text(block, "tool_use_id", "call_id")
                if answered := waiting.pop(key, None) if key else None:
                    answered.result, answered.failed = pieces, bool(block.get("is_error"))
                    paired = True
                else:
                    message.pieces += pieces
            else:
                message.pieces += _pieces([block])
        if message.pieces or message.calls or not paired:
            messages.append(message)
    return messages


def _plain(row: Json) -> JsonObject:
    """A message as a flat object."""
    if isinstance(row, list) and len(row) == 2 and isinstance(row[0], str):
        return {"role": row[0], "content": row[1]}
    if not isinstance(row, dict):
        return {"role": "user" if isinstance(row, str) else "", "content": row}
    path, inner = row.get("id"), row.get("kwargs", row.get("data"))
    if isinstance(inner, dict) and "content" not in row:  # One of LangChain's serialised forms.
        kind = path[-1] if isinstance(path, list) and path else row.get("type")
        return inner | {"type": kind}
    return row


def _role(row: JsonObject) -> str:
    if row.get("type") in (*_CALLS, *_RESULTS):
        return "ai" if row["type"] in _CALLS else "tool"
    role = _text(row, "role", "type")
    short = role.lower().removesuffix("chunk").removesuffix("message")
    return short if short in _ROLES else role[:100]


def _blocks(row: JsonObject, role: str) -> Iterator[JsonObject]:
    if row.get("type") in (*_CALLS, *_RESULTS):  # OpenAI's Responses keep these between messages.
        yield row
    elif role == "Tool":
        yield {
            "type": "tool_result",
            "tool_use_id": row.get("tool_call_id"),
            "content": row.get("content"),
            "is_error": row.get("status") == "error",
        }
    else:
        calls = [*_listed(row.get("tool_calls")), *_listed(row.get("invalid_tool_calls"))]
        # These come first, since a reviewer's edit changes them and not the provider's block.
        yield from (each | {"type": "tool_call"} for each in calls if isinstance(each, dict))
        content = row.get("content") if calls or "content" in row else row
        for block in _listed(content):
            yield block if isinstance(block, dict) else {"type": "text", "text": block}


def _call(block: JsonObject) -> Call:
    function = block.get("function")
    named = function if isinstance(function, dict) else block
    args = next((named[key] for key in ("args", "input", "arguments") if key in named), None)
    return Call(_text(block, "call_id", "id"), _text(named, "name"), _parsed(args))


def _pieces(content: Json) -> list[Piece]:
    pieces = []
    for block in _listed(content):
        kind = _text(block, "type") if isinstance(block, dict) else ""
        if isinstance(block, dict) and kind in ("text", "input_text", "output_text"):
            block = block.get("text")
        if isinstance(block, dict) and kind in ("thinking", "reasoning") and _text(block, kind):
            pieces.append(Piece("reasoning", block[kind]))
        elif block != "":
            pieces.append(Piece("text" if isinstance(block, str) else "value", block))
    return pieces


def _decoded(piece: Piece) -> Piece:
    value = _parsed(piece.value)
    return piece if value is piece.value else Piece("value", value)


def _parsed(value: Json) -> Json:
    """Arguments and results often come as JSON inside a string."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return jsontext.parse(value)
        except jsontext.BadJson:
            pass
    return value


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _text(row: JsonObject, *keys: str) -> str:
    return next((value for key in keys if isinstance(value := row.get(key), str) and value), "")
