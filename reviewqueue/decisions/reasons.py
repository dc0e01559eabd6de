"""An inbox's reasons for refusing and for editing. They are for the record, never the agent."""

import json
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from reviewqueue.models import Decision, Inbox
from reviewqueue.questions.model import InvalidAnswer, Problem
from reviewqueue.questions.wording import shown

Verdict = Decision.Verdict

FIELD = "reason_label"


@dataclass(frozen=True)
class Picked:
    label: str = ""
    verdicts: Collection[Verdict] = ()  # What it is a reason for.

    @property
    def facts(self) -> dict[str, Any]:
        return {FIELD: self.label} if self.label else {}

    def label_for(self, verdict: Verdict) -> str:
        return self.label if verdict in self.verdicts else ""


NOT_PICKED = Picked()


@dataclass(frozen=True)
class Reasons:
    refusing: tuple[str, ...] = ()
    editing: tuple[str, ...] = ()

    @classmethod
    def of(cls, inbox: Inbox) -> "Reasons":
        stored = json.loads(inbox.reasons or "{}")
        return cls(**{name: tuple(labels) for name, labels in stored.items()})

    def pick(self, given: str, done: Collection[Verdict]) -> Picked:
        """`done` is what this person did with the parts. Raises InvalidAnswer."""
        if not (wanted := comparable(given)):
            return NOT_PICKED
        lists = {Verdict.REFUSED: self.refusing, Verdict.EDITED: self.editing}
        found = {
            verdict: label
            for verdict, labels in lists.items()
            for label in labels
            if comparable(label) == wanted
        }
        if fitting := [verdict for verdict in found if verdict in done]:
            return Picked(found[fitting[0]], fitting)
        if not found:
            offered = [f"“{label}”" for each in lists if each in done for label in lists[each]]
            instead = f"Pick one of {', '.join(offered)}, or none." if offered else "Leave it out."
            message = f"This inbox has no reason {shown(given)}. {instead}"
        else:
            doing = " or ".join("refusing" if v == Verdict.REFUSED else "editing" for v in found)
            message = (
                f"“{next(iter(found.values()))}” is a reason for {doing}, which this answer "
                "does not do. Clear the reason, or change the answer."
            )
        raise InvalidAnswer(Problem(message, field=FIELD))


def tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())


def comparable(label: str) -> str:
    return tidy(label).casefold()
