"""Steps 6 and 7: follows a request that may have left, until its outcome is known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.utils import timezone

from reviewqueue.delivery import judging, outcomes, queries, stage_writes
from reviewqueue.delivery.judging import DeliveryResult
from reviewqueue.items.status import awaits_a_person, set_status
from reviewqueue.models import Decision, Delivery, Item
from reviewqueue.notifications import outbox
from reviewqueue.questions.stages import Then
from reviewqueue.sources.base import AT_STAGE, CheckpointState, Snapshot

State, Action = Delivery.State, Decision.Action

PATIENCE = timedelta(seconds=30)
SHORTEST_WAIT = timedelta(seconds=0.4)  # Between two looks at a run.
NO_TRACE = "It may have been sent, but the deployment shows no trace of it."
RUN_IN_DOUBT = "The answer is in the state, and only the run that follows it is in doubt."
THREAD_GONE = "It may have been sent, but the thread no longer exists on the deployment."
STRANDED = (
    "The run failed, so what was approved may not have been done. An admin can resume the thread "
    "from its page."
)


@dataclass(frozen=True)
class Evidence:
    """Everything read from the deployment, so that no request is made inside a transaction."""

    snapshot: Snapshot | None
    edited: frozenset[int]  # Deliveries whose run started from a state that someone had rewritten.
    repeats_ids: bool
    # By delivery, where a write to the state is looked for: the checkpoints since its question.
    steps: Mapping[int, Sequence[CheckpointState]] = field(default_factory=dict)


def follow(delivery: Delivery, evidence: Evidence) -> None:
    snapshot = evidence.snapshot
    if snapshot is None:
        return _give_up(delivery, THREAD_GONE)
    if delivery.decision.action == Action.END_THREAD:
        result = judging.judge_ending(delivery, snapshot)
        return (
            _conclude(delivery, result, snapshot) if result else _keep_looking(delivery, snapshot)
        )
    runs = judging.own_runs(delivery, snapshot)
    if not runs:
        return None if follow_write(delivery, evidence) else _keep_looking(delivery, snapshot)
    delivery.run_id = runs[0].id
    if runs[0].in_flight or (snapshot.busy and runs[0] is snapshot.runs[0]):
        return _await_run(delivery)
    result = judging.judge(
        delivery,
        snapshot,
        siblings=set(_ids_elsewhere(delivery.thread_id, delivery.item.position)),
        edited=delivery.pk in evidence.edited,
        repeats_ids=evidence.repeats_ids,
    )
    _conclude(delivery, result, snapshot)


def follow_write(delivery: Delivery, evidence: Evidence) -> bool:
    """Whether a write of its answer to a waiting stage was found, and has been dealt with."""
    steps = evidence.steps.get(delivery.pk)
    stage = stage_writes.stage_answered(delivery) if steps else None
    found = stage_writes.judge_write(delivery, stage, steps) if stage and steps else None
    if stage is None or found is None:
        return False
    if isinstance(found, DeliveryResult):
        delivery.raced = found.raced
        outcomes.settle(delivery, found.state, found.cause)
        return True
    delivery.copy_id = found.id
    if stage.then == Then.NOTHING:
        outcomes.settle(delivery, State.DELIVERED)
        return True
    if delivery.state == State.UNKNOWN:
        outcomes.revive(delivery.decision, delivery.item)
    # Its run waits for the next visit. With a time of sending, it cannot be taken back.
    delivery.state, delivery.cause, delivery.missing_since = State.WAITING, "", None
    delivery.sent_at, delivery.due_at = delivery.sent_at or timezone.now(), timezone.now()
    delivery.save()
    return True


def _await_run(delivery: Delivery) -> None:
    if delivery.state == State.UNKNOWN:
        outcomes.revive(delivery.decision, delivery.item)
    delivery.state, delivery.cause, delivery.missing_since = State.SENT, "", None
    delivery.due_at = _next_look(delivery, longest=timedelta(seconds=5))
    delivery.save()


def _keep_looking(delivery: Delivery, snapshot: Snapshot) -> None:
    now = timezone.now()
    if snapshot.safe_to_repeat and delivery.state == State.SENDING:
        delivery.state, delivery.due_at = State.WAITING, now  # Its worker died in mid-request.
        return delivery.save()
    delivery.missing_since = delivery.missing_since or now
    if delivery.state == State.UNKNOWN or now - delivery.missing_since >= PATIENCE:
        return _give_up(delivery, NO_TRACE)
    delivery.due_at = _next_look(delivery, longest=timedelta(seconds=2))
    delivery.save()


def _give_up(delivery: Delivery, cause: str) -> None:
    """A person must choose now. We never resend, but a late request is still looked for."""
    later = _next_look(delivery, longest=timedelta(hours=1))
    if delivery.state == State.UNKNOWN:
        delivery.due_at = later
        delivery.save()
    else:
        if stage_writes.is_written(delivery):
            cause = f"{RUN_IN_DOUBT} {cause}"
        elif delivery.item.position == AT_STAGE:
            delivery.copy_id = ""  # The server named it, but it was never seen.
        cause = f"{cause} {delivery.cause.real()}".strip()
        outcomes.settle(delivery, State.UNKNOWN, cause, look_again_at=later)


def _conclude(delivery: Delivery, result: DeliveryResult, snapshot: Snapshot) -> None:
    item, action = delivery.item, delivery.decision.action
    delivery.raced = result.raced
    if action == Action.ASK_AGAIN:
        delivery.copy_id = snapshot.checkpoint_id or delivery.copy_id
    elif result.state != State.DELIVERED and not result.raced and delivery.run_id:
        # The question outlived our run. It stays this item's, so that nobody is asked it afresh.
        Item.objects.filter(pk=item.pk).update(seen_after_run=delivery.run_id, jammed=result.jammed)
    if action == Action.END_THREAD and result.state == State.DELIVERED:
        for other in item.thread.items.filter(checkpoint_id=item.checkpoint_id).exclude(pk=item.pk):
            if awaits_a_person(other):
                set_status(other, Item.Status.DISMISSED, result.cause)
    status = Item.Status.OPEN if result.reopens else None
    cause = result.cause
    if result.stranded and delivery.decision.item_verdict != Decision.Verdict.REFUSED:
        cause = f"{STRANDED} {cause}"
        Item.objects.filter(pk=item.pk).update(flagged=True)
        outbox.note(outbox.Occasion.FAILED, item)
    outcomes.settle(delivery, result.state, cause, item_status=status)


def _next_look(delivery: Delivery, longest: timedelta) -> datetime:
    now = timezone.now()
    age = abs(now - (delivery.sent_at or delivery.not_before))  # The clock may have stepped back.
    return now + min(max(age / 2, SHORTEST_WAIT), longest)


def _ids_elsewhere(thread_id: int, position: str) -> list[str]:
    return [name for name, where in queries.interrupt_ids(thread_id) if where != position]
