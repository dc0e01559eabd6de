"""Follows one run's events to how it ended, in whichever form its server reports interrupts."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from reviewqueue.lib.jsontext import MAX_DEPTH, Json, JsonObject, depth, storable
from reviewqueue.questions.dialects import ag_ui as dialect
from reviewqueue.questions.form import without
from reviewqueue.questions.model import RawQuestion
from reviewqueue.sources.ag_ui.events import BadEvent, decoded
from reviewqueue.sources.ag_ui.pause import Form, Interrupt, Pause, moment

MAX_INTERRUPTS = 100


@dataclass(frozen=True)
class Ending:
    pause: Pause | None = None
    error: str = ""  # Why the run stopped, if it neither finished nor paused.
    acknowledged: bool = False  # tRPC-Agent-Go said that it took a resume.


class RunParser:
    def __init__(self, request: JsonObject) -> None:
        self._carried = _to_carry(request)
        self._tool_names: dict[str, Json] = {}
        self._tool_arguments: dict[str, list[str]] = {}
        self._last_call = ""
        self._langgraph: list[Interrupt] = []
        self._trpc: JsonObject | None = None
        self._acknowledged = False

    def until_the_end(self, events: Iterable[JsonObject]) -> Ending | None:
        """None if the events run out first. Raises BadEvent."""
        for event in events:
            match event:
                case {"type": "RUN_ERROR"}:
                    said = storable(str(event.get("message") or "no reason given"), 500)
                    return Ending(error=f"The run ended in an error: “{said}”.")
                case {"type": "RUN_FINISHED", "outcome": {"type": "cancelled"}}:
                    return Ending(error="The run was cancelled.")
                case {"type": "RUN_FINISHED"}:
                    return Ending(self.pause(_interrupts_in(event)), "", self._acknowledged)
            self._note(event)
        return None

    def pause(self, listed: list[JsonObject]) -> Pause | None:
        """From those in the run's outcome, or else from those that came on the way."""
        from_langgraph = [found for each in listed if (found := _langgraph_outcome(each))]
        carried = dict(self._carried)
        if len(from_langgraph) < len(listed):
            form, interrupts = Form.SPECIFICATION, [self._specified(each) for each in listed]
        elif listed or self._langgraph:
            # Only the custom event has the interrupt's own response_schema.
            fuller = {each.id: each for each in self._langgraph}
            interrupts = [fuller.get(each.id, each) for each in from_langgraph] or self._langgraph
            form, carried = Form.LANGGRAPH, carried | {"state": {}, "messages": []}
        elif self._trpc is not None:
            interrupt, state = _trpc(self._trpc)
            form, interrupts = Form.TRPC, [interrupt]
            carried |= {"state": state, "messages": []}
        else:
            return None
        if len(interrupts) > MAX_INTERRUPTS:
            raise BadEvent(f"There are more than {MAX_INTERRUPTS} interrupts at once.")
        if len({each.id for each in interrupts}) < len(interrupts):
            raise BadEvent(
                "The interrupts lack ids of their own. "
                "In ag-ui-langgraph, set emit_interrupt_outcome=True."
            )
        if depth(carried) > MAX_DEPTH:
            raise BadEvent(f"The state is nested more than {MAX_DEPTH} levels deep.")
        expiries = filter(None, (moment(each.get("expiresAt")) for each in listed))
        return Pause(form, tuple(interrupts), carried, min(expiries, default=None))

    def _note(self, event: JsonObject) -> None:
        match event:
            case {"type": "RUN_STARTED", "input": dict(echoed)}:
                self._carried = _to_carry(echoed) | self._carried
            case {"type": "STATE_SNAPSHOT", "snapshot": state}:
                self._carried["state"] = state
            case {"type": "MESSAGES_SNAPSHOT", "messages": list(messages)}:
                self._carried["messages"] = messages
            case {"type": "TOOL_CALL_START" | "TOOL_CALL_ARGS" | "TOOL_CALL_CHUNK"}:
                self._note_tool_call(event)
            case {"type": "CUSTOM", "name": "on_interrupt"}:
                self._langgraph.append(_langgraph_event(event))
            case {"activityType": "graph.node.interrupt", "patch": list(patch)}:
                for change in patch:
                    match change:
                        # One from a subgraph is followed by its parent's, which is the one to use.
                        case {"path": "/interrupt", "value": dict() | None as interrupt}:
                            self._trpc = interrupt
                        case {"path": "/resume"}:
                            self._acknowledged = True

    def _note_tool_call(self, event: JsonObject) -> None:
        # A chunk after the first may leave the id out.
        call = self._last_call = str(event.get("toolCallId") or self._last_call)
        if event["type"] == "TOOL_CALL_START":
            self._tool_arguments[call] = []
        if name := event.get("toolCallName"):
            self._tool_names[call] = name
        if isinstance(delta := event.get("delta"), str):
            self._tool_arguments.setdefault(call, []).append(delta)

    def _specified(self, interrupt: JsonObject) -> Interrupt:
        """An interrupt only names its tool call, and nobody can approve what they cannot see."""
        call = interrupt.get("toolCallId")
        found = self._tool_call(call) if isinstance(call, str) else None
        payload = interrupt | dialect.MARK | ({"tool_call": found} if found else {})
        return Interrupt(str(interrupt["id"]), RawQuestion(payload))

    def _tool_call(self, call: str) -> JsonObject | None:
        if call in self._tool_names:
            arguments = "".join(self._tool_arguments.get(call, ()))
            return {"name": self._tool_names[call], "args": _json_or_text(arguments or "{}")}
        for message in _objects(self._carried.get("messages")):
            for each in _objects(message.get("toolCalls")):
                if each.get("id") == call and isinstance(function := each.get("function"), dict):
                    arguments = _text(function.get("arguments"))
                    return {"name": function.get("name"), "args": _json_or_text(arguments or "{}")}
        return None


def pause_in(payload: Json) -> Pause | None:
    """From what an application heard itself: a run's events, its last one, or one interrupt."""
    parser = RunParser({})
    if isinstance(payload, dict) and _text(payload.get("id")) and "reason" in payload:
        return parser.pause([payload])
    ending = parser.until_the_end(_objects(payload if isinstance(payload, list) else [payload]))
    return ending.pause if ending else parser.pause([])


def _to_carry(request: JsonObject) -> JsonObject:
    names = ("state", "messages", "tools", "context", "forwardedProps")
    carried = {name: request[name] for name in names if name in request}
    if isinstance(props := carried.get("forwardedProps"), dict):
        carried["forwardedProps"] = without(props, "command")  # It holds the last answer.
    return carried


def _interrupts_in(finished: JsonObject) -> list[JsonObject]:
    match finished.get("outcome"):
        case None | {"type": "success"}:
            return []
        case {"type": "interrupt", "interrupts": list(listed)} if listed:
            named = [each for each in _objects(listed) if _text(each.get("id"))]
            if len(named) == len(listed):
                return named
    raise BadEvent("The run's outcome is neither a success nor a list of interrupts with ids.")


def _langgraph_event(event: JsonObject) -> Interrupt:
    raw = event.get("rawEvent")
    if isinstance(raw, dict) and (name := _text(raw.get("id"))):
        value = raw.get("value", event.get("value"))
        return Interrupt(name, RawQuestion(value, raw.get("response_schema")))
    # The value is JSON in a string, unless it was a string. Dialects read both.
    return Interrupt("", RawQuestion(event.get("value")))


def _langgraph_outcome(interrupt: JsonObject) -> Interrupt | None:
    match interrupt:
        case {"id": str(name), "metadata": {"langgraph": {"raw": value}}}:
            return Interrupt(name, RawQuestion(value))
    return None


def _trpc(interrupt: JsonObject) -> tuple[Interrupt, JsonObject]:
    key, lineage, checkpoint = (
        _text(interrupt.get(name)) for name in ("key", "lineageId", "checkpointId")
    )
    if not (key and lineage and checkpoint):
        raise BadEvent(
            "The interrupt lacks its key, lineageId or checkpointId, so it cannot be resumed. "
            "Give the graph a checkpoint saver."
        )
    asked = RawQuestion(interrupt.get("prompt"), node=storable(_text(interrupt.get("nodeId")), 200))
    return Interrupt(key, asked), {"lineage_id": lineage, "checkpoint_id": checkpoint}


def _json_or_text(text: str) -> Json:
    with suppress(ValueError, RecursionError):
        return decoded(text)
    return text


def _objects(value: Json) -> list[JsonObject]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _text(value: Json) -> str:
    return value if isinstance(value, str) else ""
