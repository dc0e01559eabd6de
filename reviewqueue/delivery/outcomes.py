"""Ends a delivery, and brings its item, its decision and the record into line with it."""

import logging
from datetime import datetime

from reviewqueue import audit
from reviewqueue.core.access import WORKER, Actor
from reviewqueue.core.locks import require_thread_lock
from reviewqueue.db.updates import update_where
from reviewqueue.delivery import queries
from reviewqueue.items import headlines
from reviewqueue.items.status import UNFINISHED, set_status
from reviewqueue.models import Decision, Delivery, Item
from reviewqueue.notifications import outbox
from reviewqueue.policies import moving

logger = logging.getLogger(__name__)

State, Status, Action = Delivery.State, Item.Status, Decision.Action

_ON_SUCCESS = {
    Action.ANSWER: Status.DELIVERED,
    Action.END_THREAD: Status.DISMISSED,
    Action.ASK_AGAIN: Status.SUPERSEDED,
}
_OTHERWISE = {
    State.NOT_SENT: Status.SUPERSEDED,
    State.FAILED: Status.FAILED,
    State.UNKNOWN: Status.UNKNOWN,
}


def settle(
    delivery: Delivery,
    state: Delivery.State,
    cause: str = "",
    *,
    item_status: Item.Status | None = None,
    look_again_at: datetime | None = None,
    actor: Actor = WORKER,
) -> None:
    require_thread_lock(delivery.thread_id)
    delivery.state, delivery.cause, delivery.due_at = state, cause, look_again_at
    delivery.save()
    decision = delivery.decision
    decision.outcome = _outcome(delivery)
    decision.unread_outcome = state != State.DELIVERED and actor.user_id != decision.user_id
    _write_outcome(decision, "pk")

    [item] = queries.item(delivery.item_id)
    if item.status in UNFINISHED:
        status = item_status or _OTHERWISE.get(state) or _ON_SUCCESS[Action(decision.action)]
        set_status(item, status, "" if status == Status.OPEN else cause)
        if state in (State.FAILED, State.UNKNOWN):
            is_open = status == Status.OPEN
            outbox.note(outbox.Occasion.NEW if is_open else outbox.Occasion.FAILED, item)
    if decision.outcome == Decision.Outcome.NOT_SENT and item.status == Status.OPEN:
        # Only the last approval was taken back, so the earlier ones count again.
        decision.completes.update(outcome=Decision.Outcome.COLLECTING, completed_by=None)
        if decision.inbox_id != item.inbox_id:
            moving.set_approvals_aside(actor, item)
    else:
        _write_outcome(decision, "completed_by")
    if decision.unread_outcome or item.flagged:
        outbox.note_bad_outcome(decision)
    if state != State.DELIVERED:
        headlines.follow_edit(item)
    audit.record(
        f"delivery.{state.value}",
        actor,
        item=item,
        content=audit.keep({"cause": cause}) if cause else None,
        decision=decision.pk,
        delivery=delivery.pk,
        run=delivery.run_id,
        raced=delivery.raced,
    )
    if delivery.raced:
        logger.error("Another client changed the thread of item %s as we answered it.", item.pk)
    elif state in (State.FAILED, State.UNKNOWN):
        logger.warning("The delivery for item %s is %s and needs a person.", item.pk, state.value)


def _outcome(delivery: Delivery) -> Decision.Outcome:
    """An attempt that sent nothing does not undo an earlier one that may have."""
    if delivery.state == State.NOT_SENT:
        earlier = set(delivery.decision.deliveries.values_list("state", flat=True))
        for state in (State.UNKNOWN, State.FAILED):
            if state in earlier:
                return Decision.Outcome(state.value)
    return Decision.Outcome(delivery.state)


def unanswered_status(item: Item) -> Item.Status:
    """Where an item goes back to when a decision on it is not carried out."""
    return Status.FAILED if item.jammed else Status.OPEN


def revive(decision: Decision, item: Item) -> None:
    """A decision that was in doubt is on its way again."""
    decision.outcome, decision.unread_outcome = Decision.Outcome.PENDING, False
    _write_outcome(decision, "pk")
    _write_outcome(decision, "completed_by")
    set_status(item, Status.DECIDED)
    headlines.follow_edit(item)


def _write_outcome(decision: Decision, column: str) -> None:
    """To its own row, or to those of the earlier approvals that it completed."""
    outcome, unread = decision.outcome, decision.unread_outcome
    update_where(Decision, {column: decision.pk}, outcome=outcome, unread_outcome=unread)
