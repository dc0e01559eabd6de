"""Does what policies have set for a time: automatic decisions, escalations and default answers.

Each happens under the thread's lock, in the transaction that notes it as done. So it happens once
however many workers try, and only if no person has decided first.
"""

import logging
from datetime import timedelta

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core import people
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db.compiled import Limit
from reviewqueue.decisions import decide, queries
from reviewqueue.items import triage
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Refused
from reviewqueue.models import Change, Clock, Handling, Item, Oversight
from reviewqueue.notifications import outbox
from reviewqueue.policies import automatic, enforce, updating
from reviewqueue.policies.definition import Deadline, SetAnswer
from reviewqueue.policies.enforce import Review
from reviewqueue.policies.requirements import Applied
from reviewqueue.questions.model import InvalidAnswer

logger = logging.getLogger(__name__)

AT_A_TIME = 200
AFTER_A_FAULT = timedelta(minutes=1)
AFTER_AN_OUTAGE = timedelta(seconds=3)


def fire_due() -> None:
    for item_id, thread_id in sorted(queries.timers_due(timezone.now(), Limit(AT_A_TIME))):
        try:
            updating.update(item_id)
            with write_transaction():
                _fire(enforce.locked(item_id, thread_id))
        except (OperationalError, InterfaceError):
            _put_off(item_id, AFTER_AN_OUTAGE)  # In case the database refuses only this one.
            raise
        except Exception:
            logger.exception("The policies could not be applied to item %s.", item_id)
            _put_off(item_id, AFTER_A_FAULT)


def _put_off(item_id: int, wait: timedelta) -> None:
    """One failing item must not hold up the deadlines of the rest."""
    Oversight.objects.filter(item=item_id).update(wake_at=timezone.now() + wait)


def _fire(item: Item) -> None:
    behind = set(item.pending.values_list("change__kind", flat=True))
    if item.status != Item.Status.OPEN or item.inbox.removed_at or Change.Kind.CLOSE in behind:
        Oversight.objects.filter(item=item).update(wake_at=None)
        return
    if behind:
        return  # The settings have just changed again. It stays due.
    review = Review(item)
    review.save()  # The policies may have changed since the timer was set.
    if review.row.automatic == Oversight.Automatic.DUE:
        review.row.automatic = Oversight.Automatic.DONE
        chosen = automatic.automatic(item, review.requirements)
        if (
            chosen
            and chosen.definition.automatic
            and _answer(review, chosen, chosen.definition.automatic.answer)
        ):
            return
    for applied, deadline, clock in review.clocks:
        if _run_clock(review, applied, deadline, clock):
            return
    review.save()


def _run_clock(review: Review, applied: Applied, deadline: Deadline, clock: Clock) -> bool:
    """Whether it decided the item."""
    while (at := review.next_step_at(deadline, clock)) and at <= timezone.now():
        if clock.missed_at is None:
            clock.missed_at = timezone.now()
            clock.save()
            review.row.missed_at = review.row.missed_at or clock.missed_at
            _escalate(review, applied, deadline)
        elif not clock.claim_ends_at and (until := triage.of(review.item).claimed_until):
            clock.claim_ends_at = until
            clock.save()
        else:
            clock.default_tried = True
            clock.save()
            if deadline.default and _answer(review, applied, deadline.default):
                return True
    return False


def _escalate(review: Review, applied: Applied, deadline: Deadline) -> None:
    item = review.item
    triage.end_snooze(item)
    audit.record("item.overdue", applied.actor, item=item, **applied.facts)
    concerned = outbox.holders(triage.of(item))
    if group := people.group_named(deadline.escalate_to):
        concerned |= outbox.holders(Handling(group=group))
        triage.set_assignee(applied.actor, item, None, group)
        triage.keep_for(item, people.group_named(review.row.turn))
    outbox.note(outbox.Occasion.OVERDUE, item)
    outbox.note_for(concerned, outbox.Occasion.OVERDUE, item)


def _answer(review: Review, applied: Applied, wanted: SetAnswer) -> bool:
    item = review.item
    review.row.wake_at = None
    review.row.save()
    try:
        automatic.refuse_to_loop(item)
        answers = automatic.answers(item, applied, wanted)
        reason = "" if any(answer.text for answer in answers) else wanted.text
        decide.decide(applied.actor, item.pk, answers, review.approvals.version, reason=reason)
    except (Refused, InvalidAnswer) as refusal:
        content = audit.keep({"cause": jsontext.storable(str(refusal), 1000)})
        audit.record(
            "policy.left_to_people", applied.actor, item=item, content=content, **applied.facts
        )
        return False
    return True
