"""An item's story is told from its events alone, so a database and an export give the same one."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.model import Answer, Missing, Question


@dataclass(frozen=True)
class Event:
    sequence: int
    at: datetime
    kind: str
    actor: str
    via: str
    facts: Mapping[str, Any]
    words: Mapping[str, Any]  # Its contents, masked.
    erased: bool

    @classmethod
    def read(cls, body: str, words: Mapping[str, Any]) -> "Event":
        fields = json.loads(body)
        return cls(
            fields["sequence"],
            datetime.fromisoformat(fields["at"]),
            fields["kind"],
            fields["actor"],
            fields["via"],
            fields["facts"],
            words,
            erased=bool(fields["content"] and not words),
        )


@dataclass(frozen=True)
class PartStep:
    name: str
    asked: JsonObject
    label: str  # Of the choice.
    answer: Answer | None  # To the question as it was asked. Ending a thread gives none.
    shown: JsonObject | None  # These two are None where they were not recorded.
    changes: JsonObject | None

    @property
    def edit(self) -> tuple[JsonObject, JsonObject]:
        """Before and after their own changes. Without a record of those, all that it sends."""
        if self.shown is None:
            return self.asked, self.asked | ((self.answer and self.answer.args) or {})
        return self.shown, self.shown | (self.changes or {})

    @property
    def value(self) -> list[Json]:
        """One or none, since None is a value."""
        value = self.answer.value if self.answer else Missing.VALUE
        return [] if value is Missing.VALUE else [value]


@dataclass(frozen=True)
class DecisionStep:
    id: int
    via: str
    verdict: str | None  # The person's own.
    item_verdict: str
    counted: bool
    may_yet_count: bool
    choices: Sequence[str] | None
    parts: Sequence[PartStep]
    seconds_on_screen: float | None = None
    in_bulk: bool | None = None

    @property
    def shown(self) -> list[JsonObject | None] | None:
        return None if self.choices is None else [each.shown for each in self.parts]

    @property
    def changes(self) -> list[JsonObject | None] | None:
        return None if self.choices is None else [each.changes for each in self.parts]


@dataclass(frozen=True)
class Step:
    at: datetime
    kind: str
    actor: str
    sentence: str
    sequence: int | None = None  # None for what the chain has no event for.
    notes: Sequence[str] = ()  # More sentences of ours.
    quotes: Sequence[str] = ()  # What a person or an agent wrote.
    question: Question | None = field(default=None, repr=False)
    decision: DecisionStep | None = None
