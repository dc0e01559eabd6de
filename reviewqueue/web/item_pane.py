"""Everything that the pane of one item shows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.utils.functional import cached_property

from reviewqueue.actions.settings import is_name
from reviewqueue.core.access import ItemAccess
from reviewqueue.core.masks import masks_of
from reviewqueue.decisions import decide
from reviewqueue.decisions.drafts import Draft, draft_for
from reviewqueue.delivery import recovery
from reviewqueue.display import render_diff
from reviewqueue.items import quick_answers
from reviewqueue.items.content import descriptions, shown_question
from reviewqueue.items.queries import badges_of
from reviewqueue.items.repeats import Repeat, if_asked_again
from reviewqueue.items.status import awaits_a_person
from reviewqueue.lib import jsontext
from reviewqueue.models import Badge, Decision, Delivery, Item
from reviewqueue.policies import proposals
from reviewqueue.policies.context import ItemContext
from reviewqueue.policies.evaluate import needs_reason
from reviewqueue.privacy import revealing
from reviewqueue.questions.model import Answer, Kind, Problem
from reviewqueue.queue import earlier
from reviewqueue.web import queries
from reviewqueue.web.answer_form import AnswerForm, Button, PartForm
from reviewqueue.web.arguments import Arguments
from reviewqueue.web.arrangement import Arrangement, PlacedPart
from reviewqueue.web.decision_view import DecisionView, decision_views
from reviewqueue.web.policy_pane import PolicyPane
from reviewqueue.web.reason_picker import ReasonPicker, for_answer, for_ending
from reviewqueue.web.team_pane import TeamPane


@dataclass
class ItemPane:
    context: ItemContext
    posted: dict[str, str] | None = None
    refusal: str = ""
    not_taken: list[tuple[str, str]] | None = None  # What a refused post had entered, by label.
    confirming: str = ""  # A Decision.Action that acts on the whole thread.
    exact: dict[str, object] | None = None
    reason_error: str = ""

    def __post_init__(self) -> None:
        context = self.context
        self.actor, self.may_decide = context.actor, context.may_decide
        self.item = item = context.item
        progress = _progress(context)  # First, so that it is never newer than what is drawn.
        self.state, self._has_decisions = _state(item, progress), bool(progress)
        self.approvals = context.approvals
        self.version = self.approvals.version
        self._masks = masks_of(item)
        self.proposed = self.approvals.masked_answers(self._masks)
        self._drafts = self._draft_answers()
        self.masked = bool(self._masks)
        self.revealed = self.masked and revealing.is_revealed(self.actor, item)
        self._descriptions = json.loads(item.content.rendered)
        self.headline = item.headline
        self._stored = shown_question(item)
        self.question = proposals.laid_over(self._stored, self.proposed)
        if self.revealed:
            self._reveal()
        self.arrangement = Arrangement(
            self.question, self._descriptions, item.inbox.action_settings
        )
        self.note = item.note.real() if self.revealed else self._masks.show(item.note)
        posted = self.posted or {}
        self.reason = "" if "pick" in posted else posted.get("reason", "").replace("\r\n", "\n")
        self.reason_label, self.reason_label_error = posted.get("reason_label", ""), ""
        # One key must not approve, or wipe out, what a colleague has proposed.
        self.shortcuts = not quick_answers.why_not(item) and self.approvals.is_plain
        self.form = self.new_form()
        self.stopped_here = awaits_a_person(item)
        self.may_end = self.stopped_here and context.may_end_thread
        self.may_teach = (
            self.actor.is_admin
            and item.content.kind == Kind.INTERRUPT
            and not item.inbox.removed_at
        )

    @cached_property
    def draft(self) -> Draft | None:
        # Most items are the first of their thread, and have had no decision.
        has_past = self.may_decide and (self._has_decisions or self._earlier_items)
        return draft_for(self.item) if has_past else None

    def _draft_answers(self) -> dict[int, Answer]:
        """Masked. A post names the draft that each part was drawn with, until that is cleared."""
        posted = self.posted or {}
        named = {name: value for name, value in posted.items() if name.endswith("-draft")}
        draft = self.draft if named or self.posted is None else None
        self.draft_is_stale = bool(set(named.values()) - {str(draft and draft.decision.pk)})
        self.real_draft = draft.answers if draft and not self.draft_is_stale else []
        answers = enumerate(self._masks.hide_answers(self.real_draft))
        return {n: each for n, each in answers if self.posted is None or f"p{n}-draft" in named}

    def _reveal(self) -> None:
        real = self._masks.real_question(shown_question(self.item))
        self._descriptions = descriptions(real)
        self.headline = self._masks.real_text(self.headline)
        # Fields keep their masks, or a reveal that ran out would change how their post is read.
        blank = AnswerForm(self.question, self._descriptions[1:], None, self._drafts)
        has_fields = self.posted is not None or any(part.fields for part in blank.parts)
        if has_fields and self.item.status == Item.Status.OPEN:
            self.question = replace(real, parts=self.question.parts)
        else:
            self.question = proposals.laid_over(real, self.approvals.answers)

    def add_problems(self, problems: Sequence[Problem]) -> None:
        self.reason_error = next((each.message for each in problems if each.field == "reason"), "")
        self.reason_label_error = " ".join(e.message for e in problems if e.field == "reason_label")
        self.form.add_problems([e for e in problems if e.field not in ("reason", "reason_label")])

    def reason_picker(self) -> ReasonPicker:
        if self.confirming:
            return for_ending(self.item.inbox, self.reason_label)
        return for_answer(self.item.inbox, self.form, self.reason_label)

    def buttons(self) -> list[Button]:
        buttons = self.form.buttons()
        return self.reason_picker().beside(buttons) if self.item.inbox.reasons else buttons

    @cached_property
    def arguments(self) -> list[Arguments]:
        return Arguments.of(self.item, self.question, self._stored)

    @cached_property
    def policy(self) -> PolicyPane:
        return PolicyPane(self.context)

    @property
    def answerable(self) -> bool:
        return bool(
            self.may_decide
            and self.item.status == Item.Status.OPEN
            and self.question.parts
            and not (self.item.note or self.confirming or self.policy.has_approved)
        )

    @cached_property
    def decision_views(self) -> list[DecisionView]:
        return decision_views(self.item, self.revealed) if self._has_decisions else []

    @cached_property
    def delivery(self) -> Delivery | None:
        deliveries = filter(None, (each.delivery for each in self.decision_views))
        return max(deliveries, key=lambda each: each.pk, default=None)

    @cached_property
    def remedies(self) -> list[str]:
        return recovery.options(self.context, self.delivery)

    @cached_property
    def repeats(self) -> list[Repeat]:
        return if_asked_again(self.item) if self.item.jammed and self.stopped_here else []

    @property
    def may_ask_again(self) -> bool:
        jammed = self.item.jammed and self.stopped_here
        return jammed and self.may_decide and (self.actor.is_admin or not self.repeats)

    @property
    def may_reveal(self) -> bool:
        return self.may_decide and revealing.is_allowed(self.item.inbox)

    @property
    def offers_agreement(self) -> bool:
        """An edit to the only part is shown in its place, so its own button approves it."""
        part = self.form.single
        has_button = part and part.approval and self.approvals.has_edit
        return bool(
            self.policy.proposal and not (has_button or self.only_refuses or self.form.can_cancel)
        )

    @property
    def only_refuses(self) -> bool:
        """Below a reason for refusing, a button that approves would be pressed by mistake."""
        return bool(self.policy.obstacle or self.asks_reason)

    @property
    def feedback_choice(self) -> str | None:
        """The id of a choice that is offered even to someone who cannot approve."""
        return None if self.asks_reason else self.policy.feedback or None

    @property
    def asks_reason(self) -> bool:
        if self.confirming == Decision.Action.END_THREAD:
            return bool(self.reason_error) or needs_reason([self.item, *self.others()])
        return bool(self.reason_error or self.reason)

    def new_form(self) -> AnswerForm:
        leads = [each.above for each in self.arrangement.parts]
        return AnswerForm(self.question, leads, self.posted, self._drafts)

    def placed_parts(self) -> list[tuple[PartForm, PlacedPart]]:
        return list(zip(self.form.parts, self.arrangement.parts, strict=True))

    def adjustable_actions(self) -> list[str]:
        """Those to which this person can give a view, by their masked names."""
        parts = self._stored.parts
        names = dict.fromkeys(part.name for part in parts if part.args and is_name(part.name))
        return list(names) if self.actor.is_admin and not self.item.inbox.removed_at else []

    def headline_holds_all(self) -> bool:
        return self.arrangement.held_by(self.headline)

    @property
    def action_name(self) -> str:
        """The exact name, where the headline has taken its place."""
        title = self.question.title
        return title if self.form.single and not self.headline.startswith(title) else ""

    @cached_property
    def team(self) -> TeamPane:
        return TeamPane(self.context)

    @cached_property
    def earlier(self) -> list[tuple[Item, list[DecisionView]]]:
        return [(other, decision_views(other)) for other in self._earlier_items]

    @cached_property
    def _earlier_items(self) -> list[Item]:
        has_any = self.context.has.other_items
        return earlier.questions_before(self.actor, self.item) if has_any else []

    def changes_since_draft(self) -> str:
        found = earlier.redraft(self.item, [self.draft.decision.item] if self.draft else [])
        return render_diff(found.before, found.after) if found else ""

    def badges(self) -> list[Badge]:
        return badges_of((self.item.pk,)) if self.context.has.badges else []

    def redraft(self) -> str:
        found = earlier.redraft(self.item, self._earlier_items)
        if found is None or self.draft:  # A draft's own notice says what changed.
            return ""
        return render_diff(found.before, found.after) or "Nothing has changed."

    def others(self) -> list[Item]:
        return decide.other_questions(self.item)

    def thread_version(self) -> str:
        return decide.thread_version(self.item)


def state_of(access: ItemAccess) -> str:
    """Changes whenever the item's pane would, so that the page can tell it is out of date."""
    return _state(access.item, _progress(access))


def _progress(access: ItemAccess) -> list[Any]:
    item = access.item
    return queries.progress(item.pk) if access.has.decisions or item.flagged else []


def _state(item: Item, rows: Sequence[Any]) -> str:
    # The masking holds a secret, or a masked value in a note could be guessed from this.
    progress = [[*row, cause.real() if cause else ""] for *row, cause in rows]
    shown = [item.status, item.version, item.note.real(), item.inbox.masking, progress]
    warned = [item.content.warnings.real(), item.thread.blocked_by]
    return jsontext.digest([*shown, *warned])[:12]
