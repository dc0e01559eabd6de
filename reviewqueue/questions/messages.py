"""A chat message that is given as the question, as LangChain or a model's own API shapes it."""

from collections.abc import Sequence

from reviewqueue.lib.jsontext import Json, JsonObject

_SPEAKERS = ("ai", "assistant", "human", "user", "system")
# They say nothing about what is asked. The item's payload still has them.
_BOOKKEEPING = ("type", "role", "id", "content", "example", "response_metadata", "usage_metadata")


def with_messages_as_text(payload: Json, keys: Sequence[str]) -> Json:
    """`keys` are those under which a payload holds its question."""
    if isinstance(payload, dict) and any(key in payload for key in keys):
        found = {key: _read(payload.get(key)) for key in keys}
        return payload | {key: each[0] for key, each in found.items() if each and not each[1]}
    if not (message := _read(payload)):
        return payload
    text, rest = message
    return {"message": text, **rest} if rest else text


def _read(value: Json) -> tuple[str, JsonObject] | None:
    """Its text, and whatever else it holds that a reviewer should see."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict):
        return None
    fields: JsonObject = value
    is_pair = len(value) == 2
    match value:
        case {"lc": 1, "id": [*_, str(kind)], "kwargs": dict(fields)}:
            pass
        case {"type": str(kind), "data": dict(fields)} if is_pair:
            pass
        case {"role": str(kind)} | {"type": str(kind)}:
            pass
        case _:
            return None
    if kind.lower().removesuffix("chunk").removesuffix("message") not in _SPEAKERS:
        return None
    content = fields.get("content")
    blocks = content if isinstance(content, list) else [content]
    text = "\n\n".join(filter(None, map(_words, blocks)))
    rest = {key: each for key, each in fields.items() if key not in _BOOKKEEPING}
    rest["content"] = [block for block in blocks if _words(block) is None]
    rest = {key: each for key, each in rest.items() if each not in (None, [], {}, "")}
    return (text, rest) if text.strip() and "message" not in rest else None


def _words(block: Json) -> str | None:
    match block:
        case str(text) | {"type": "text" | "input_text" | "output_text", "text": str(text)}:
            return text
    return None
