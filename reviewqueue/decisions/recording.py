"""Writes a decision: its rows, its events, and with the last approval its delivery."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.audit import decided_parts
from reviewqueue.audit.selection import DECIDED, TIMED
from reviewqueue.core.access import Actor
from reviewqueue.db import announce_work
from reviewqueue.decisions.reasons import NOT_PICKED, Picked
from reviewqueue.items import decided_text, headlines, triage
from reviewqueue.items.status import set_status
from reviewqueue.lib import jsontext
from reviewqueue.models import (
    Chosen,
    Content,
    DecidedPart,
    Decision,
    DecisionPolicy,
    Delivery,
    Item,
)
from reviewqueue.models.decisions import VIA_POLICY
from reviewqueue.notifications import outbox
from reviewqueue.policies import enforce
from reviewqueue.policies.evaluate import ApprovalResult
from reviewqueue.questions.model import Choice

Outcome = Decision.Outcome
Verdict = Decision.Verdict

ENOUGH = ApprovalResult()


@dataclass(frozen=True)
class Timing:
    """How long the item was on screen. Only admins and auditors see another person's timing."""

    seconds_on_screen: float | None = None
    in_bulk: bool = False


UNTIMED = Timing()


@dataclass(frozen=True)
class PartVerdict:
    action: str  # Masked.
    verdict: Verdict
    item_verdict: Verdict


@dataclass(frozen=True)
class NewDecision:
    action: Decision.Action
    verdict: Verdict
    item_verdict: Verdict
    content: Content
    choices: Sequence[Choice]  # Masked.
    parts: Sequence[PartVerdict] = ()
    text: decided_text.DecidedText = decided_text.NOTHING
    timing: Timing = UNTIMED
    picked: Picked = NOT_PICKED
    masked: bool = False  # Its contents hold the real values of what was shown as masks.


def commit(
    actor: Actor, item: Item, made: NewDecision, hold: timedelta, result: ApprovalResult = ENOUGH
) -> Decision:
    made.content.save()
    now = timezone.now()
    decision = Decision.objects.create(
        item=item,
        inbox_id=item.inbox_id,
        user_id=actor.user_id,
        actor=actor.name,
        via=actor.via,
        action=made.action,
        verdict=made.verdict,
        item_verdict=made.item_verdict,
        headline=made.text.headline,
        summary=made.text.summary,
        reason_label=made.picked.label,
        seconds_on_screen=made.timing.seconds_on_screen,
        in_bulk=made.timing.in_bulk,
        content=made.content,
        version=item.version,
        outcome=Outcome.PENDING if result.completes else Outcome.COLLECTING,
        created_at=now,
        firm_at=now + hold,
    )
    parts = _save_filter_rows(decision, made, result)
    headlines.show_edit(item, decision.headline, decision.summary)
    if result.replaces:
        _rows(result.replaces).update(outcome=Outcome.NOT_SENT, unread_outcome=True)
    if result.completes:
        _queue_delivery(item, decision, result.joins)
    else:
        triage.release_after_approval(actor, item)
    audit.record(
        DECIDED,
        actor,
        item=item,
        content=decision.content,
        decision=decision.pk,
        action=made.action.value,
        verdict=made.verdict.value,
        item_verdict=made.item_verdict.value,
        parts=decided_parts.facts_of(parts),
        dialect=item.dialect,
        asked_at=item.asked_at.isoformat(),
        **made.picked.facts,
        **result.facts(item.inbox),
        masked=made.masked and actor.via != VIA_POLICY,
    )
    if made.timing != UNTIMED:
        # An event of its own, since reviewers can export one another's decisions.
        audit.record(
            TIMED,
            actor,
            item=item,
            decision=decision.pk,
            seconds_on_screen=made.timing.seconds_on_screen,
            in_bulk=made.timing.in_bulk,
        )
    enforce.review(item, just_approved=True)
    return decision


def _save_filter_rows(
    decision: Decision, made: NewDecision, result: ApprovalResult
) -> list[DecidedPart]:
    """What History lists and searches, and Insights counts."""
    chosen = Chosen.objects.bulk_create(
        Chosen(
            decision=decision,
            choice=jsontext.storable(choice.id, 100),
            label=jsontext.storable(choice.label, 100),
            tone=choice.tone,
        )
        for choice in {(choice.id, choice.label): choice for choice in made.choices}.values()
    )
    decision.labels = [each.label for each in chosen]
    parts = DecidedPart.objects.bulk_create(
        DecidedPart(
            decision=decision,
            position=position,
            action=jsontext.storable(part.action, 100),
            verdict=part.verdict,
            item_verdict=part.item_verdict,
            reason_label=made.picked.label_for(part.verdict),
        )
        for position, part in enumerate(made.parts)
    )
    DecisionPolicy.objects.bulk_create(
        DecisionPolicy(decision=decision, policy_id=each.policy.pk)
        for each in result.requirements.applied
    )
    made.text.make_searchable(decision.item)
    return parts


def _queue_delivery(item: Item, decision: Decision, earlier: Sequence[Decision]) -> None:
    if earlier:
        _rows(earlier).update(outcome=Outcome.PENDING, completed_by=decision)
    send_at = max(each.firm_at for each in (decision, *earlier))
    delivery = Delivery(
        decision=decision, item=item, thread_id=item.thread_id, not_before=send_at, due_at=send_at
    )
    delivery.save()
    set_status(item, Item.Status.DECIDED)
    if decision.action != Decision.Action.ASK_AGAIN:
        outbox.note(outbox.Occasion.DECIDED, item, decision.pk, send_at)
    announce_work()


def _rows(decisions: Sequence[Decision]) -> QuerySet[Decision]:
    return Decision.objects.filter(pk__in=[each.pk for each in decisions])
