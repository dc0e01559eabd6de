"""The interrupts that ended one run, and the one request that answers them all."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.form import without
from reviewqueue.questions.model import RawQuestion
from reviewqueue.sources.base import within_limits
from reviewqueue.sources.langgraph.fidelity import refuse_what_would_change
from reviewqueue.sources.pushed import Posed

EXPIRES_AT = "expires_at"  # In an item's metadata.


class Form(StrEnum):
    SPECIFICATION = "specification"
    LANGGRAPH = "ag-ui-langgraph"
    TRPC = "trpc-agent-go"


@dataclass(frozen=True)
class Interrupt:
    id: str  # The endpoint's own. ag-ui-langgraph can be set to leave it out.
    asked: RawQuestion


@dataclass(frozen=True)
class Pause:
    form: Form
    interrupts: tuple[Interrupt, ...]
    # What the resuming run is given again: state, messages, tools, context and forwardedProps.
    carried: JsonObject = field(repr=False)
    expires_at: datetime | None = None  # The earliest, since none can be answered alone.

    def posed(self, name: str, metadata: JsonObject | None = None) -> list[Posed]:
        """`name` tells this pause from every other."""
        expiry = self.expires_at.isoformat() if self.expires_at else None
        shared: JsonObject = {
            "pause": name,
            "form": self.form.value,
            "size": len(self.interrupts),
            "expires_at": expiry,
        }
        return [
            Posed(
                f"{name}/{number}",
                within_limits(each.asked),
                without(metadata or {}, EXPIRES_AT) | ({EXPIRES_AT: expiry} if expiry else {}),
                shared | {"id": each.id, "carried": self.carried if number == 1 else {}},
            )
            for number, each in enumerate(self.interrupts, 1)
        ]


@dataclass(frozen=True)
class Place:
    """A stored question's place in its pause."""

    pause: str
    form: Form
    size: int
    id: str
    carried: JsonObject = field(repr=False)
    expires_at: datetime | None

    @classmethod
    def of(cls, posed: Posed) -> "Place":
        kept: Any = posed.context
        expiry = moment(kept["expires_at"])
        return cls(
            kept["pause"], Form(kept["form"]), kept["size"], kept["id"], kept["carried"], expiry
        )


def moment(text: Json) -> datetime | None:
    """As the specification has it, what is not a date never expires."""
    try:
        when = datetime.fromisoformat(text) if isinstance(text, str) else None
        return when and (when if when.tzinfo else when.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def why_expired(expires_at: datetime | None) -> str:
    if expires_at is None or expires_at > datetime.now(UTC):
        return ""
    return f"It expired at {expires_at:%Y-%m-%d %H:%M} UTC, so the agent no longer takes an answer."


def run_input(thread_id: str, given: JsonObject) -> JsonObject:
    """Older servers refuse a request without the fields that are optional now."""
    empty: JsonObject = {
        "state": {},
        "messages": [],
        "tools": [],
        "context": [],
        "forwardedProps": {},
    }
    kept = {name: empty[name] if given.get(name) is None else given[name] for name in empty}
    return {"threadId": thread_id, "runId": str(uuid.uuid4()), **kept}


def resuming(thread_id: str, answers: Sequence[tuple[Place, Json]]) -> JsonObject:
    """A refusal is an answer like any other: ag-ui-langgraph's graphs read `cancelled` as a yes."""
    form = answers[0][0].form
    carried = {name: value for place, _ in answers for name, value in place.carried.items()}
    request = run_input(thread_id, carried)
    by_id = {place.id: value for place, value in answers}
    if form == Form.SPECIFICATION:
        request["resume"] = [
            {"interruptId": each, "status": "resolved", "payload": value}
            for each, value in by_id.items()
        ]
    elif form == Form.LANGGRAPH:
        # Its reading of `resume` drops the id, loses null, and cannot answer parallel interrupts.
        command: JsonObject = {"resume": _bare(by_id[""]) if "" in by_id else by_id}
        request["forwardedProps"] = _merged(request["forwardedProps"], {"command": command})
    else:
        refuse_what_would_change(by_id, doubles=True)
        request["state"] = _merged(request["state"], {"resume_map": by_id})
        request["messages"] = [{"id": str(uuid.uuid4()), "role": "user", "content": ""}]
    return request


def _bare(value: Json) -> Json:
    refuse_what_would_change({"": value}, doubles=False)
    return json.dumps(value) if isinstance(value, str) else value  # It decodes text as JSON.


def _merged(given: Json, added: JsonObject) -> JsonObject:
    return (given if isinstance(given, dict) else {}) | added
