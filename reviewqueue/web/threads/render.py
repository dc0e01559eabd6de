"""A thread's values as HTML of a bounded size. What is left out is always said."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.safestring import SafeString

from reviewqueue import display
from reviewqueue.display.text import counted, escaped, fold, note
from reviewqueue.display.values import render_key
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json
from reviewqueue.sources.langgraph.run_events import Progress, Words
from reviewqueue.threads.conversation import Call, Conversation, Message, Piece

MAX_CHARACTERS = 1_000_000
MAX_BRANCHES = 1500
MAX_LEVELS = 6
# Formatting is slow, and is done afresh for each look.
MAX_MARKDOWN = 8000
PROGRESS_KEYS = ("message", "status", "text", "progress", "step")


class Budget:
    """One for each thing shown. It is spent in the order of showing."""

    def __init__(self) -> None:
        self.characters, self.branches = MAX_CHARACTERS, MAX_BRANCHES

    def value(self, value: Json) -> str:
        return self._refusal(value) or display.render_value(value)

    def text(self, text: str, *, formatted: bool = False) -> str:
        as_prose = formatted and len(text) <= MAX_MARKDOWN
        render = display.render_markdown if as_prose else display.render_text
        return self._refusal(text) or render(text)

    def tree(self, value: Json, level: int = 0) -> str:
        if not _branches(value) or level >= MAX_LEVELS or _count(value) > self.branches:
            return self.value(value)
        assert isinstance(value, dict | list)
        self.branches -= len(value)
        entries = value.items() if isinstance(value, dict) else enumerate(value, 1)
        rows = [self._row(str(key), each, level) for key, each in entries]
        return f'<ul class="state-tree">{"".join(rows)}</ul>'

    def _row(self, key: str, value: Json, level: int) -> str:
        label = f'<span class="state-key">{render_key(jsontext.storable(key, 200))}</span>'
        inside = self.tree(value, level + 1)
        if not _branches(value):
            return f'<li class="state-leaf">{label}<div>{inside}</div></li>'
        amount = counted(_count(value), "field" if isinstance(value, dict) else "item")
        summary = f'<summary>{label} <span class="hint">{amount}</span></summary>'
        return f"<li><details>{summary}{inside}</details></li>"

    def _refusal(self, value: Json) -> str:
        size = len(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        if size > self.characters:
            return note(f"Too large to show here: {size:,} characters. Download the state.")
        self.characters -= size
        return ""


@dataclass(frozen=True)
class ShownCall:
    call: Call
    args: SafeString
    result: SafeString
    is_asked: bool  # The item beside it shows this call already.


@dataclass(frozen=True)
class ShownMessage:
    message: Message
    body: SafeString
    calls: list[ShownCall]


@dataclass(frozen=True)
class ShownConversation:
    conversation: Conversation
    latest: list[ShownMessage]
    earlier: list[ShownMessage]


def state_tree(values: Json) -> SafeString:
    return SafeString(Budget().tree(values))


def conversations(
    found: Sequence[Conversation], asked: Sequence[Call] = ()
) -> list[ShownConversation]:
    budget = Budget()
    return [
        ShownConversation(
            each,
            latest=[message(one, budget, asked, formatted=True) for one in each.latest],
            earlier=[message(one, budget, formatted=False) for one in each.earlier],
        )
        for each in found
    ]


def message(
    one: Message, budget: Budget, asked: Sequence[Call] = (), *, formatted: bool
) -> ShownMessage:
    body = _pieces(one.pieces, budget, formatted and one.role == "Agent")
    calls = [
        ShownCall(
            call,
            SafeString(budget.value(call.args)),
            _pieces(call.result or (), budget),
            _is_among(call, asked),
        )
        for call in one.calls
    ]
    return ShownMessage(one, body, calls)


def _is_among(call: Call, asked: Sequence[Call]) -> bool:
    same = (each.name == call.name and jsontext.same(each.args, call.args) for each in asked)
    return call.result is None and any(same)


def said(one: Message) -> SafeString:
    return message(one, Budget(), formatted=True).body


def without(result: Message, events: Sequence[Progress | Words]) -> list[Progress | Words]:
    """The log without the message shown as its result. Texts are compared, as ids can change."""
    texts: dict[str, list[str]] = {}
    for event in events:
        if isinstance(event, Words):
            texts.setdefault(event.message_id, []).append(event.text)
    whole = "".join(str(piece.value) for piece in result.pieces if piece.kind == "text").strip()
    same = [name for name, pieces in texts.items() if "".join(pieces).strip() == whole][-1:]
    return [each for each in events if not (isinstance(each, Words) and each.message_id in same)]


def run_log(events: Sequence[Progress | Words], speaker: str) -> tuple[SafeString, str]:
    """HTML to add to a log, and the message that it ends in, for the next piece to go on with."""
    budget, shown = Budget(), []
    for event in _joined(events):
        if isinstance(event, Progress):
            shown.append(f'<div class="run-progress">{_progress(event.value, budget)}</div>')
            continue
        if event.message_id != speaker:
            shown.append('<div class="run-gap"></div>')
            speaker = event.message_id
        shown.append(f'<span class="plain-line">{escaped(event.text)}</span>')
    return SafeString("".join(shown)), speaker


def _joined(events: Sequence[Progress | Words]) -> list[Progress | Words]:
    joined: list[Progress | Words] = []
    for event in events:
        last = joined[-1] if joined else None
        match last, event:
            case Words(earlier, start), Words(later, end) if earlier == later:
                joined[-1] = Words(later, start + end)
            case _:
                joined.append(event)
    return joined


def _progress(value: Json, budget: Budget) -> str:
    """One line where it fits on one, since there may be hundreds."""
    if isinstance(value, dict) and not any(map(_branches, value.values())):
        key = next((key for key in PROGRESS_KEYS if isinstance(value.get(key), str)), None)
        rest = [f"{name}: {_word(each)}" for name, each in value.items() if name != key]
        value = " · ".join([str(value[key]), *rest] if key else rest)
    return budget.text(value) if isinstance(value, str) else budget.value(value)


def _word(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _pieces(pieces: Sequence[Piece], budget: Budget, formatted: bool = False) -> SafeString:
    shown = []
    for piece in pieces:
        if not isinstance(piece.value, str):
            shown.append(budget.value(piece.value))
        elif piece.kind == "reasoning":
            shown.append(fold("Reasoning", budget.text(piece.value)))
        else:
            shown.append(budget.text(piece.value, formatted=formatted))
    return SafeString("".join(shown))


def _branches(value: Json) -> bool:
    return bool(_count(value))


def _count(value: Json) -> int:
    return len(value) if isinstance(value, dict | list) else 0
