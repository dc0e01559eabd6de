"""A tool call as LangChain's middleware would ask about it, and what the answer means for it."""

import json
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

from .encoding import digest, plain
from .errors import InboxError, NotJson
from .exchange import ENDED

_NOT_RUN = "The tool did not run."


@dataclass(frozen=True)
class ToolCall:
    """Two are the same call if their name, args, source, thread_id and key are the same."""

    name: str
    args: Mapping[str, Any]
    _: KW_ONLY
    description: str = ""  # Shown as Markdown.
    schema: Mapping[str, Any] | None = None  # The JSON Schema that an edit must fit.
    editable: bool = True
    source: str = ""  # Tells apart tools of one name, such as two servers'. It is not shown.
    details: Mapping[str, Any] = field(default_factory=dict)  # Shown below the call.
    thread_id: str | None = None
    metadata: Mapping[str, Any] | None = None  # For policies.
    # A lasting id, such as a saved run's call id. A call with one is asked about and run only once.
    key: str | None = None

    def question(self) -> dict[str, Any]:
        """The body of its push."""
        args = self.plain_args()
        request = {"name": self.name, "args": args}
        if self.description:
            request["description"] = self.description
        config: dict[str, Any] = {
            "action_name": self.name,
            "allowed_decisions": ["approve", *(["edit"] if self.editable else []), "reject"],
        }
        if self.schema is not None:
            config["args_schema"] = plain(self.schema, "The schema")
        payload = {"action_requests": [request], "review_configs": [config]}
        return {
            "key": digest([self.source, self.thread_id, self.key, self.name, args]),
            "payload": plain(self.details, "The details") | payload,
            # The inbox would name the thread after the key, which confirms a guess at the args.
            "thread_id": self.thread_id or (self.key and f"call-{digest(self.key)}"),
            "metadata": plain(self.metadata, "The metadata"),
            "once": self.key is None,
        }

    def plain_args(self) -> dict[str, Any]:
        if not isinstance(args := plain(self.args, "The arguments"), dict):
            raise NotJson("The arguments are not an object.")
        return args


class Outcome(StrEnum):
    APPROVED = "approved"
    REFUSED = "refused"
    WAITING = "waiting"  # Nobody has answered yet. The same call joins the same item.
    FAILED = "failed"  # The inbox could not be asked, or its answer cannot be used.


@dataclass(frozen=True)
class Verdict:
    """True only if the tool may run now, with `args`."""

    outcome: Outcome
    message: str = ""  # For the model: why the tool did not run, or what an edit changed.
    item_id: int | None = None
    url: str = ""
    args: dict[str, Any] = field(default_factory=dict)
    edited: bool = False

    def __bool__(self) -> bool:
        return self.outcome is Outcome.APPROVED

    @classmethod
    def waiting(cls, item_id: int, url: str) -> Self:
        message = (
            f"This call awaits approval at {url} and has not run. Once it has been approved, make "
            "the same call again, with the same arguments, within an hour."
        )
        return cls(Outcome.WAITING, message, item_id, url)

    def failed(self, cause: InboxError | str) -> Self:
        message = " ".join(filter(None, [_NOT_RUN, str(cause), self.url and f"See {self.url}"]))
        return replace(self, outcome=Outcome.FAILED, message=message, args={}, edited=False)

    def answered(self, call: ToolCall, item: Mapping[str, Any]) -> Self | None:
        """None while the item has no final answer."""
        if item["status"] in ENDED:
            return self.failed(f"Its item is {item['status']}. {item.get('note') or ''}".strip())
        if item["status"] != "delivered":
            return None
        asked = call.plain_args()
        match item.get("resume"):
            case {"decisions": [{"type": "approve"}]}:
                return replace(self, outcome=Outcome.APPROVED, message="", args=asked)
            case {
                "decisions": [
                    {"type": "edit", "edited_action": {"name": call.name, "args": dict(args)}}
                ]
            } if call.editable:
                told = _changes(asked, args)
                return replace(
                    self, outcome=Outcome.APPROVED, message=told, args=args, edited=bool(told)
                )
            case {"decisions": [{"type": "reject"} as decision]}:
                reason = f" The reason: {decision['message']}" if decision.get("message") else ""
                message = f"A reviewer refused this call. {_NOT_RUN}{reason}"
                return replace(self, outcome=Outcome.REFUSED, message=message)
        return self.failed(
            "The inbox's answer is none of those offered. An admin should check whether one of "
            "the inbox's rules matches this call."
        )


def _changes(asked: Mapping[str, Any], approved: Mapping[str, Any]) -> str:
    def value(args: Mapping[str, Any], name: str) -> str:
        if name not in args:
            return "nothing"
        return json.dumps(args[name], ensure_ascii=False, sort_keys=True)

    changes = [
        f"{name} from {value(asked, name)} to {value(approved, name)}"
        for name in {**asked, **approved}
        if value(asked, name) != value(approved, name)
    ]
    return (
        f"A reviewer changed the arguments of this call: {'; '.join(changes)}." if changes else ""
    )
