"""An answer to a waiting stage: a write to the state and then, if the stage says so, a run.

A write can carry no marker, so it is known by its place, straight after the checkpoint that was
verified, and by its value. Its checkpoint is the delivery's `copy_id`. The run is like any other.
"""

from collections.abc import Sequence

from django.db.models import Q

from reviewqueue.delivery.judging import RACED, DeliveryResult
from reviewqueue.lib.jsontext import Json, same
from reviewqueue.models import Decision, Delivery
from reviewqueue.questions.stages import Then, WaitingStage, stage_of
from reviewqueue.sources.base import AT_STAGE, CheckpointState, Snapshot

State = Delivery.State

DROPPED = (
    "The deployment took the request, but the state does not hold the answer under “{key}”, so no "
    "run was started. The graph's state probably has no such key. Correct the stage, then reopen."
)
RUN_REFUSED = "The answer was written, but its run could not be started."
RUN_BY_ANOTHER = (
    "The answer was written. Another client has run the thread since, so the inbox started no run."
)
CHANGED_BEFORE_RUN = (
    "The answer was written, but another client then changed the state, so no run was started. "
    "Look at the thread, and run it yourself if it should go on."
)
GONE_BEFORE_RUN = "The answer was written, but the thread was deleted before its run could start."
WRITTEN_TWICE = (
    "The request that went missing may have arrived after all, as well as the one sent again. "
    "Check whether the state holds the answer twice."
)


def stage_answered(delivery: Delivery) -> WaitingStage | None:
    """As it was defined when the question was shown."""
    if delivery.item.position != AT_STAGE or delivery.decision.action != Decision.Action.ANSWER:
        return None
    return None if delivery.item.erased_at else stage_of(delivery.item.content.asked())


def is_written(delivery: Delivery) -> bool:
    """Its answer is known to be in the state, and only its run remains."""
    if delivery.item.position != AT_STAGE or not delivery.copy_id:
        return False
    return delivery.state != State.SENT or bool(delivery.run_id)


def may_be_written(delivery: Delivery) -> bool:
    """A write for its decision has left, by this attempt or an earlier one, and is not judged."""
    if is_written(delivery) or not stage_answered(delivery):
        return False
    earlier = delivery.decision.deliveries.filter(Q(state=State.UNKNOWN) | ~Q(copy_id=""))
    return delivery.state != State.WAITING or earlier.exists()


def judge_write(
    delivery: Delivery, stage: WaitingStage, steps: Sequence[CheckpointState]
) -> CheckpointState | DeliveryResult | None:
    """Our write if it is sound, what is wrong with it, or None while there is no trace of it."""
    value = delivery.decision.content.read().get("resume")
    before = next((each for each in steps if each.id == delivery.item.checkpoint_id), None)
    named = delivery.decision.deliveries.exclude(copy_id="").values_list("copy_id", flat=True)
    if checkpoint_id := named.order_by("pk").last():
        ours = next((each for each in steps if each.id == checkpoint_id), None)
    else:
        ours = next((each for each in steps if _looks_like(stage, value, before, each)), None)
    if ours is None:
        return None
    if before is None or ours.parent != before.id:
        return DeliveryResult(State.UNKNOWN, RACED, raced=True)
    if not (_changed(stage.write, before, ours) or _holds(ours, stage.write, value)):
        return DeliveryResult(State.FAILED, DROPPED.format(key=stage.write))
    if delivery.decision.deliveries.count() > 1 and any(
        _looks_like(stage, value, ours, each) and _changed(stage.write, ours, each)
        for each in steps
    ):
        return DeliveryResult(State.UNKNOWN, WRITTEN_TWICE, raced=True)
    return ours


def instead_of_run(delivery: Delivery, snapshot: Snapshot | None) -> DeliveryResult | None:
    """None while the thread stands at our write, as far as can be seen."""
    if snapshot is None:
        return DeliveryResult(State.FAILED, GONE_BEFORE_RUN)
    if snapshot.busy or snapshot.checkpoint_id == delivery.copy_id:
        return None
    if snapshot.runs_after(delivery.item.seen_after_run):
        return DeliveryResult(State.DELIVERED, RUN_BY_ANOTHER)
    return DeliveryResult(State.UNKNOWN, CHANGED_BEFORE_RUN, raced=True)


def run_input(stage: WaitingStage) -> dict[str, Json]:
    return {"input": {}} if stage.then == Then.RUN else {}


def _looks_like(
    stage: WaitingStage, value: Json, before: CheckpointState | None, after: CheckpointState
) -> bool:
    if before is None or not after.by_hand or after.parent != before.id:
        return False
    changed = {key for key in before.values | after.values if _changed(key, before, after)}
    if not changed:
        # A list that merely ends as the answer does may do so from an earlier wait.
        return stage.write in after.values and same(after.values[stage.write], value)
    return changed == {stage.write} and _holds(after, stage.write, value)


def _changed(key: str, before: CheckpointState, after: CheckpointState) -> bool:
    return not same(before.values.get(key), after.values.get(key))


def _holds(step: CheckpointState, key: str, value: Json) -> bool:
    """As it was written, or as a reducer that appends or merges would leave it."""
    kept = step.values.get(key)
    if isinstance(kept, list):
        added: list[Json] = value if isinstance(value, list) else [value]
        return same(kept, value) or same(kept[-len(added) :], added) or same(kept[-1:], [value])
    if isinstance(kept, dict) and isinstance(value, dict):
        return same({name: kept[name] for name in value if name in kept}, value)
    return key in step.values and same(kept, value)
