"""A graph's messages at one checkpoint. They come from outside, so any shape is taken."""

from dataclasses import dataclass, field
from typing import Any, Self

from reviewqueue.lib.jsontext import Json, JsonObject

_ID_LENGTH = 2000  # Some providers put a signature in a call's id.


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    args: Json


@dataclass(frozen=True)
class Message:
    type: str
    id: str
    calls: tuple[Call, ...]
    call_id: str  # The call that a tool message answers.
    text: str
    is_error: bool
    source: str  # The LangChain feature that wrote it, in place of a tool.
    cleared: bool  # Its text was removed to save tokens.


@dataclass(frozen=True)
class Task:
    node: str
    error: str = ""


@dataclass(frozen=True)
class Turn:
    """A message of the model's, and the tool messages between it and the model's next."""

    message: Message
    replies: tuple[Message, ...]
    is_last: bool  # Nothing else has been said since.
    has_newest_calls: bool

    def replies_to(self, call_id: str) -> list[Message]:
        return [reply for reply in self.replies if reply.call_id == call_id]

    @property
    def unanswered(self) -> list[Call]:
        answered = {reply.call_id for reply in self.replies}
        return [call for call in self.message.calls if call.id not in answered]


@dataclass(frozen=True)
class Transcript:
    messages: tuple[Message, ...] = field(default=(), repr=False)
    edits: JsonObject = field(default_factory=dict, repr=False)  # The middleware's, by call id.
    tasks: tuple[Task, ...] = ()  # Those of this step whose output is not in the messages.
    asking: int | None = None  # Which of them asked the question, if that is known.
    namespace: str = ""
    ended: bool = False  # The whole thread has nothing left to run.

    @classmethod
    def of(
        cls,
        values: object,
        tasks: tuple[Task, ...] = (),
        asking: int | None = None,
        namespace: str = "",
        ended: bool = False,
    ) -> Self:
        state = mapping(values)
        messages = tuple(map(_message, mappings(state.get("messages"))))
        edits = mapping(state.get("hitl_edited_tool_calls"))
        return cls(messages, edits, tasks, asking, namespace, ended)

    def turn(self, message_id: str) -> Turn | None:
        found = [n for n, each in enumerate(self.messages) if each.id == message_id]
        if not message_id or len(found) != 1:
            return None
        later = self.messages[found[0] + 1 :]
        end = next((n for n, each in enumerate(later) if each.type == "ai"), len(later))
        return Turn(
            self.messages[found[0]],
            replies=tuple(each for each in later[:end] if each.type == "tool"),
            is_last=all(each.type == "tool" for each in later),
            has_newest_calls=not any(each.calls for each in later),
        )

    def last_turn(self) -> Turn | None:
        return self.turn(next((m.id for m in reversed(self.messages) if m.type == "ai"), ""))

    def calls_by_task(self, turn: Turn) -> list[tuple[Call, Task]]:
        """An agent starts a task for each call, in order. Empty where the tasks are otherwise."""
        calls = turn.unanswered
        if len(calls) != len(self.tasks) or len({task.node for task in self.tasks}) > 1:
            return []
        return list(zip(calls, self.tasks, strict=True))


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    return [mapping(each) for each in value] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def _message(row: dict[str, Any]) -> Message:
    kind = string(row.get("type"))
    editing = mapping(mapping(row.get("response_metadata")).get("context_editing"))
    return Message(
        type="ai" if kind == "AIMessageChunk" else kind,
        id=_id(row.get("id")),
        calls=tuple(
            Call(_id(call.get("id")), string(call.get("name")), call.get("args"))
            for call in mappings(row.get("tool_calls"))
        ),
        call_id=_id(row.get("tool_call_id")),
        text=_text(row.get("content")) if kind == "tool" else "",
        is_error=row.get("status") == "error",
        source=string(mapping(row.get("additional_kwargs")).get("lc_source")),
        cleared=bool(editing.get("cleared")),
    )


def _id(value: object) -> str:
    text = string(value)
    return text if len(text) <= _ID_LENGTH and text.isprintable() else ""


def _text(content: object) -> str:
    blocks = content if isinstance(content, list) else [content]
    return "\n".join(filter(None, map(_block_text, blocks)))


def _block_text(block: object) -> str:
    if not isinstance(block, dict):
        return string(block)
    kind = string(block.get("type")) or "data"
    return string(block.get("text")) if kind == "text" else f"[{kind}]"
