"""Everything that the pane of one item shows."""

import json
from dataclasses import dataclass, field
from functools import cached_property

from reviewqueue import access, deciding, jsontext, lifecycle, reading, repeats, shortcuts
from reviewqueue.access import Actor
from reviewqueue.delivery import recovery
from reviewqueue.display import render_diff
from reviewqueue.models import Item
from reviewqueue.questions.model import Kind
from reviewqueue.triage import earlier
from reviewqueue.web.answer_form import AnswerForm
from reviewqueue.web.story import Story, stories_of
from reviewqueue.web.team_pane import TeamPane


@dataclass
class ItemPane:
    actor: Actor
    item: Item
    posted: dict[str, str] | None = None
    refusal: str = ""
    not_taken: list[str] = field(default_factory=list)  # What was typed for a refused answer.
    confirming: str = ""  # A Decision.Action that acts on the whole thread.
    exact: dict[str, object] | None = None

    def __post_init__(self) -> None:
        item = self.item
        self.question = reading.shown(item)
        self.description, *self._descriptions = json.loads(item.content.rendered)
        self.shortcuts = not shortcuts.why_not(item)
        self.form = self.new_form()
        self.may_decide = access.may_decide(self.actor, item.inbox)
        self.answerable = bool(
            self.may_decide
            and item.status == Item.Status.OPEN
            and self.question.parts
            and not (item.note or self.confirming)
        )
        self.stopped_here = lifecycle.awaits_a_person(item)
        self.may_end = self.stopped_here and access.may_end_threads(self.actor, item.inbox)
        self.may_teach = (
            self.actor.is_admin
            and item.content.kind == Kind.INTERRUPT
            and not item.inbox.removed_at
        )
        self.stories = stories_of(item)
        self.delivery = self.stories[0].delivery if self.stories else None
        self.remedies = recovery.options(self.actor, item, self.delivery)
        jammed = item.jammed and self.stopped_here
        self.repeats = repeats.if_asked_again(item) if jammed else []
        self.may_ask_again = (
            jammed and self.may_decide and (self.actor.is_admin or not self.repeats)
        )

    def new_form(self) -> AnswerForm:
        return AnswerForm(self.question, self._descriptions, self.posted)

    @cached_property
    def team(self) -> TeamPane:
        return TeamPane(self.actor, self.item)

    @cached_property
    def earlier(self) -> list[tuple[Item, list[Story]]]:
        return [
            (other, stories_of(other)) for other in earlier.questions_before(self.actor, self.item)
        ]

    def redraft(self) -> str:
        found = earlier.redraft(self.item, [other for other, _ in self.earlier])
        if found is None:
            return ""
        return render_diff(found.before, found.after) or "Nothing has changed."

    def others(self) -> list[Item]:
        return deciding.other_questions(self.item)

    def thread_version(self) -> str:
        return deciding.thread_version(self.item)

    def state(self) -> str:
        return state_of(self.item)


def state_of(item: Item) -> str:
    """Changes whenever the item's pane would, so that the page can tell it is out of date."""
    latest = item.deliveries.order_by("pk").values_list("pk", "state", "cause").last()
    return jsontext.digest([item.status, item.version, item.note, latest])[:12]
