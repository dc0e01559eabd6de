"""The inbox's reasons that fit a form, and the number key of each."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat

from reviewqueue.decisions.reasons import FIELD, Reasons
from reviewqueue.models import Inbox
from reviewqueue.questions.model import Asks, Tone
from reviewqueue.web.answer_form import AnswerForm, Button


@dataclass(frozen=True)
class ReasonPicker:
    lists: Mapping[str, Sequence[str]]  # By heading.
    picked: str = ""
    name: str = FIELD
    numbered: bool = True
    needs_ctrl: bool = False  # The numbers alone already send the question's own options.

    @property
    def groups(self) -> list[tuple[str, list[tuple[str, str]]]]:
        """Each heading, with its labels and their keys."""
        keys = chain("123456789" if self.numbered else "", repeat(""))
        return [
            (heading, [(label, next(keys)) for label in labels])
            for heading, labels in self.lists.items()
            if labels
        ]

    @property
    def has_pick(self) -> bool:
        return any(self.picked in labels for labels in self.lists.values())

    def beside(self, buttons: list[Button]) -> list[Button]:
        """A button that only opens a box gives up its number to the reasons."""
        if self.needs_ctrl or not self.groups:
            return buttons
        return [replace(each, key="") if each.key.isdigit() else each for each in buttons]


def for_answer(inbox: Inbox, form: AnswerForm, picked: str) -> ReasonPicker:
    reasons, buttons = Reasons.of(inbox), form.buttons()
    if form.single:
        choices, edits = [button.choice for button in buttons], form.single.edits
    else:
        choices = [choice for part in form.parts for choice in part.part.choices]
        edits = any(choice.asks == Asks.ARGS for choice in choices)
    refuses = any(choice.tone == Tone.NO for choice in choices)
    lists = {
        "If you refuse": reasons.refusing if refuses else (),
        "If you edit": reasons.editing if edits else (),
    }
    answers = any(each.key.isdigit() and each.name == "send" for each in buttons)
    return ReasonPicker(lists, picked, needs_ctrl=answers)


def for_ending(inbox: Inbox, picked: str) -> ReasonPicker:
    return ReasonPicker({"Why": Reasons.of(inbox).refusing}, picked)


def for_bulk_refusal(inboxes: Iterable[Inbox]) -> list[ReasonPicker]:
    """One for each inbox that has reasons. Only the first has the keys."""
    lists = {inbox: Reasons.of(inbox).refusing for inbox in inboxes}
    offering = [inbox for inbox, labels in lists.items() if labels]
    return [
        ReasonPicker(
            {f"Why, in {inbox.name}" if len(lists) > 1 else "Why": lists[inbox]},
            name=f"{FIELD}-{inbox.pk}",
            numbered=inbox == offering[0],
        )
        for inbox in offering
    ]


def picked_in_bulk(posted: Mapping[str, str]) -> dict[int, str]:
    """By inbox id."""
    names = (re.fullmatch(f"{FIELD}-([0-9]{{1,18}})", name) for name in posted)
    return {int(name[1]): posted[name[0]] for name in names if name}
