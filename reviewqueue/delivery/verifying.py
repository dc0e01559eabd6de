"""Step 3: sends nothing unless the thread still asks the very question that was decided."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from reviewqueue.delivery import outcomes, queries, stage_writes
from reviewqueue.models import Decision, Delivery
from reviewqueue.sources.base import Snapshot
from reviewqueue.sync import mirror

State, Action = Delivery.State, Decision.Action

BUSY = "The thread is busy with another run."
HELD_BY_ERROR = (
    "The answer is held because another step of this thread is in error. If it were sent now, "
    "the inbox could not check that it arrived."
)
JAMMED = "The thread cannot take an answer to this question until it is asked again."
WAITS_FOR_SIBLINGS = (
    "This answer waits until the subgraph's other questions are answered too. Before LangGraph "
    "1.3, sending it alone would run its step twice, and this server does not report 1.3 or later."
)
MAY_HAVE_ARRIVED = "An earlier attempt may have arrived."
THREAD_RAN = (
    "Nothing was sent: the thread ran after the confirmation was shown, so what the confirmation "
    "listed was out of date. Look at the item and decide again."
)


def ready(waiting: Sequence[Delivery], snapshot: Snapshot | None) -> list[Delivery]:
    """Those to send now, together. The rest are closed, or told why they wait."""
    current = [delivery for delivery in waiting if _still_stands(delivery, snapshot)]
    if snapshot is None or not current:
        return []
    answers = [each for each in current if each.decision.action == Action.ANSWER]
    others = [each for each in current if each not in answers]
    if snapshot.busy and snapshot.blocked:
        chosen, cause, wait = list[Delivery](), snapshot.blocked.cause.sentence, 5.0
    elif snapshot.busy or queries.in_flight(current[0].thread_id):
        chosen, cause, wait = [], BUSY, 0.5
    elif snapshot.errors:
        chosen, cause, wait = others[:1], HELD_BY_ERROR, 5
    elif written := [each for each in answers if stage_writes.is_written(each)]:
        # Its run carries no answer, so any other that went with it would be lost.
        chosen, cause, wait = written[:1], BUSY, 5
    else:
        early = snapshot.too_soon([each.item.interrupt_id for each in answers])
        chosen = [each for each in answers if each.item.interrupt_id not in early] or others[:1]
        if snapshot.one_at_a_time and chosen:
            # The others keep their times, or they would defeat this one's back-off.
            return [min(chosen, key=lambda each: each.due_at or each.not_before)]
        # A decision on a sibling brings a visit of its own, so this wait holds nothing up.
        cause, wait = (snapshot.why_together or WAITS_FOR_SIBLINGS, 30) if early else (BUSY, 0.5)
    for delivery in current:
        if delivery not in chosen:
            delivery.cause, delivery.due_at = cause, timezone.now() + timedelta(seconds=wait)
            delivery.save()
    return chosen


def is_our_copy(delivery: Delivery, snapshot: Snapshot) -> bool:
    """The first half of asking again is done, and the thread has not run since."""
    asks_again = delivery.decision.action == Action.ASK_AGAIN
    return asks_again and mirror.is_copied(delivery.item, snapshot)


def _may_run_after_write(delivery: Delivery, snapshot: Snapshot | None) -> bool:
    result = stage_writes.instead_of_run(delivery, snapshot)
    if result:
        delivery.raced = result.raced
        outcomes.settle(delivery, result.state, result.cause)
    return result is None


def _still_stands(delivery: Delivery, snapshot: Snapshot | None) -> bool:
    item = delivery.item
    if stage_writes.is_written(delivery):
        return _may_run_after_write(delivery, snapshot)
    reason = mirror.why_superseded(item, snapshot)
    if reason or snapshot is None:
        if delivery.sent_at and delivery.decision.action != Action.ASK_AGAIN:
            outcomes.settle(delivery, State.UNKNOWN, f"{reason} {MAY_HAVE_ARRIVED}")
        else:
            outcomes.settle(delivery, State.NOT_SENT, reason)
        return False
    if delivery.decision.action == Action.ANSWER:
        pending = snapshot.find(item.fingerprint)
        if obstacle := JAMMED if item.jammed else pending and pending.obstacle:
            outcomes.settle(delivery, State.FAILED, obstacle)
            return False
    elif snapshot.newest_run_id != item.seen_after_run:
        # These act on the whole thread, so even an answer to a sibling changes what they mean.
        status = outcomes.unanswered_status(item)
        outcomes.settle(delivery, State.NOT_SENT, THREAD_RAN, item_status=status)
        return False
    return True
