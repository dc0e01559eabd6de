"""Reads effects from a thread once a delivery has its outcome.

It needs no lease, so it holds up no delivery. Reading twice records nothing twice.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.db import DatabaseError, InterfaceError
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from reviewqueue.core import leases
from reviewqueue.core.access import WORKER
from reviewqueue.core.locks import lock_thread
from reviewqueue.db import release_connection
from reviewqueue.delivery import throttle
from reviewqueue.delivery.effects import recording
from reviewqueue.delivery.effects.calls import Matched
from reviewqueue.delivery.effects.recording import Decided, PartEffect
from reviewqueue.models import Decision, Delivery
from reviewqueue.questions.effects import ToolCall
from reviewqueue.questions.model import Kind
from reviewqueue.sources.base import EffectSource, Run, Snapshot, SourceError, Unavailable

logger = logging.getLogger(__name__)

AT_ONCE = 4  # For each inbox and worker.
LONGEST_WAIT = timedelta(minutes=5)
GIVE_UP_AFTER = timedelta(days=7)

_SENDING = Exists(Delivery.objects.filter(thread=OuterRef("thread"), state__in=Delivery.IN_FLIGHT))

Effects = list[PartEffect | None]


def due() -> QuerySet[Delivery]:
    """Those that are settled, on threads to which nothing is being sent."""
    waiting = Delivery.objects.filter(effects_due_at__lte=timezone.now(), due_at=None)
    return waiting.filter(~_SENDING)


def claim(running: Counter[int]) -> Iterator[tuple[int, int]]:
    """Those that their own job did not read, each with its inbox. A claim runs out by itself."""
    running = running.copy()
    full = [inbox_id for inbox_id, count in running.items() if count >= AT_ONCE]
    readable = (
        due()
        .filter(
            leases.unleased("thread__"), thread__inbox__paused=False, thread__inbox__removed_at=None
        )
        .exclude(thread__inbox__in=full)
    )
    rows = readable.order_by("effects_due_at").values_list("pk", "effects_due_at", "thread__inbox")
    for pk, due_at, inbox_id in rows[:50]:
        unclaimed = Delivery.objects.filter(pk=pk, effects_due_at=due_at)
        until = timezone.now() + leases.DURATION
        if running[inbox_id] < AT_ONCE and unclaimed.update(effects_due_at=until):
            running[inbox_id] += 1
            yield pk, inbox_id


def loaded(deliveries: QuerySet[Delivery]) -> list[Delivery]:
    return list(deliveries.select_related("item", "thread", "decision__content"))


def read(
    source: EffectSource, deliveries: Sequence[Delivery], snapshot: Snapshot | None = None
) -> None:
    """`snapshot` is the reading by which their thread's last delivery was judged, if at hand."""
    for delivery in deliveries:
        try:
            effects, finished = _look(source, delivery, snapshot)
        except (DatabaseError, InterfaceError):
            raise
        except Exception as error:
            if not isinstance(error, SourceError):
                logger.exception("The effects of item %s could not be read.", delivery.item_id)
            _put_off(delivery)
            continue
        with throttle.transaction_in_turn():
            lock_thread(delivery.thread_id)
            if any(effects):
                recording.record(WORKER, delivery, effects)
            if finished:
                _finish(delivery)
            else:
                _unless_rescheduled(delivery).filter(~_SENDING).update(effects_due_at=None)


def _look(
    source: EffectSource, delivery: Delivery, snapshot: Snapshot | None
) -> tuple[Effects, bool]:
    """What the thread shows, and whether no later run can add to that."""
    item, matched, decided = delivery.item, Matched.of(delivery), Decided.of(delivery.decision)
    if delivery.raced or not (delivery.run_id and decided and matched.calls):
        return [], True
    if snapshot is None or not _reaches(snapshot, delivery.run_id, matched.after_run):
        release_connection()
        snapshot = source.read(delivery.thread.key, {delivery.run_id, matched.after_run})
    if snapshot is None or not _reaches(snapshot, delivery.run_id, matched.after_run):
        return [], True
    since = snapshot.runs_after(matched.after_run)
    place = [run.id for run in since].index(delivery.run_id)
    if not all(run.left_alone(item.interrupt_id) for run in since[place + 1 :]):
        return [], True  # Another answer may have got there first.
    later = _later_answers(delivery, [run for run in since[:place] if not run.changed_nothing])
    if since[place].in_flight or (snapshot.busy and later is not None):
        raise Unavailable("The thread is busy.")
    asked = (decided.question.parts, decided.answers, matched.calls)
    release_connection()
    findings = None
    if later is not None:
        findings = source.effects(snapshot, item.checkpoint_id, delivery.run_id, *asked)
    if later is None or findings is None:
        # Someone else has been at the thread, so only what our own run saved is evidence.
        return decided.effects(source.effects_of_run(snapshot.key, delivery.run_id, *asked)), True
    effects = [
        None if effect and effect.contradiction and _may_be_overruled(call, later) else effect
        for effect, call in zip(decided.effects(findings), matched.calls, strict=True)
    ]
    return effects, all(each.final for each in findings)


def _reaches(snapshot: Snapshot, run_id: str, after_run: str) -> bool:
    listed = not after_run or any(run.id == after_run for run in snapshot.runs)
    return listed and any(run.id == run_id for run in snapshot.runs_after(after_run))


def _later_answers(delivery: Delivery, runs: Sequence[Run]) -> list[Delivery] | None:
    """What those runs carried. None unless each was ours, and answered some other item."""
    if not runs:
        return []
    ids = {run.id for run in runs}
    carried = Delivery.objects.filter(thread=delivery.thread_id, run_id__in=ids)
    later = list(carried.select_related("decision", "item__content"))
    is_plain = all(
        each.decision.action == Decision.Action.ANSWER
        and each.item_id != delivery.item_id
        and not each.raced
        for each in later
    )
    return later if is_plain and {each.run_id for each in later} == ids else None


def _may_be_overruled(call: ToolCall | None, later: Sequence[Delivery]) -> bool:
    """Whether the agent may have been following a later answer about the same call."""
    return any(
        other is None or call is None or other.call_id == call.call_id
        for each in later
        if each.item.content.kind != Kind.BREAKPOINT
        for other in Matched.of(each).calls or [None]
    )


def _put_off(delivery: Delivery) -> None:
    now = timezone.now()
    age = now - (delivery.sent_at or delivery.not_before)
    if age > GIVE_UP_AFTER:
        logger.warning("The effects of item %s will not be looked for again.", delivery.item_id)
        return _finish(delivery)
    wait = min(abs(age) / 4, LONGEST_WAIT)  # The clock may have stepped back.
    _unless_rescheduled(delivery).update(effects_due_at=now + wait)


def _finish(delivery: Delivery) -> None:
    Delivery.objects.filter(pk=delivery.pk).update(awaits_effects=False, effects_due_at=None)


def _unless_rescheduled(delivery: Delivery) -> QuerySet[Delivery]:
    """A run that started meanwhile has asked for another reading."""
    return Delivery.objects.filter(pk=delivery.pk, effects_due_at=delivery.effects_due_at)
