"""Step 7: what became of a decision, going by the thread after its run. It makes no request."""

from dataclasses import dataclass, replace

from reviewqueue.models import Decision, Delivery, Item
from reviewqueue.sources.base import Run, Snapshot
from reviewqueue.sources.evidence import REFUSED, AnsweredQuestion, Fate, Finding, fate_of
from reviewqueue.sources.langgraph.state import CUT_SHORT

State = Delivery.State

ENDED = "The thread was ended without an answer."
KEPT_THE_FIRST = (
    "The graph failed again. Its node may have kept the answer that looked refused, and run with "
    "it a second time in place of this one."
)
RACED = (
    "Another client changed this thread between our check and our answer, so the answer may have "
    "reached a different question, or none. Look at what the thread did."
)


@dataclass(frozen=True)
class DeliveryResult:
    state: Delivery.State
    cause: str = ""
    raced: bool = False
    jammed: bool = False
    reopens: bool = False  # The graph kept nothing, and the same question takes another answer.
    stranded: bool = False  # It arrived, and the thread then failed with nothing to answer.


_BY_FATE = {
    Fate.NOT_TAKEN: DeliveryResult(State.FAILED),
    Fate.IN_DOUBT: DeliveryResult(State.UNKNOWN),
    Fate.REFUSED: DeliveryResult(State.FAILED, reopens=True),
    Fate.FAILED_LATER: DeliveryResult(State.FAILED, jammed=True),
}


def own_runs(delivery: Delivery, snapshot: Snapshot) -> list[Run]:
    """Newest first. Those from before the item's generation have been judged already."""
    marker = str(delivery.decision.marker)
    return [
        run
        for run in snapshot.runs_after(delivery.item.seen_after_run)
        if marker in run.markers or run.id == delivery.run_id
    ]


def judge(
    delivery: Delivery, snapshot: Snapshot, *, siblings: set[str], edited: bool, repeats_ids: bool
) -> DeliveryResult:
    item = delivery.item
    run, *earlier = own_runs(delivery, snapshot)
    if earlier:
        return DeliveryResult(
            State.UNKNOWN,
            "The request that went missing arrived after all, as well as the one sent again. "
            "Check whether the graph acted twice.",
            raced=True,
        )
    since = list(snapshot.runs_after(item.seen_after_run))
    between = since[since.index(run) + 1 :]
    if edited or not all(_left_it_alone(other, run, item, siblings) for other in between):
        return DeliveryResult(State.UNKNOWN, RACED, raced=True)
    usual = _judge_run(delivery, run, snapshot, repeats_ids)
    found = _what_went_astray(delivery, run, snapshot)
    if found is None:
        return usual
    if found.fate == Fate.REUSED:
        return replace(usual, cause=f"{usual.cause} {found.sentence}".strip())
    return replace(_BY_FATE[found.fate], cause=found.sentence)


def _left_it_alone(other: Run, ours: Run, item: Item, siblings: set[str]) -> bool:
    # Any run passes a breakpoint, which has no id.
    if other.changed_nothing and item.interrupt_id:
        return ours.succeeded
    # Not merely another id than ours: a node's earlier id also answers its present question.
    return bool(other.answered) and other.answered <= siblings


def _what_went_astray(delivery: Delivery, run: Run, snapshot: Snapshot) -> Finding | None:
    item = delivery.item
    # Nearly always the thread has moved on, and the payload need not be read.
    may_have = snapshot.checkpoint_id == item.checkpoint_id or run.beside_old_answer
    if delivery.decision.action != Decision.Action.ANSWER or not may_have:
        return None
    answered = AnsweredQuestion(
        item.fingerprint,
        item.interrupt_id,
        item.checkpoint_id,
        item.position,
        item.content.asked().payload,
    )
    return fate_of(answered, run, snapshot)


def _judge_run(
    delivery: Delivery, run: Run, snapshot: Snapshot, repeats_ids: bool
) -> DeliveryResult:
    item, action = delivery.item, delivery.decision.action
    if snapshot.busy or not all(later.changed_nothing for later in snapshot.runs_after(run.id)):
        if run.succeeded:
            return DeliveryResult(State.DELIVERED)
        return DeliveryResult(
            State.UNKNOWN, f"{_how_it_ended(run)}, and the thread has since moved on."
        )
    if action == Decision.Action.ASK_AGAIN:
        if run.succeeded:
            return DeliveryResult(State.DELIVERED, "It was asked again, as a new item.")
        return DeliveryResult(State.FAILED, " ".join([f"{_how_it_ended(run)}.", *snapshot.errors]))
    return _judge_answer(item, run, snapshot, repeats_ids)


def judge_ending(delivery: Delivery, snapshot: Snapshot) -> DeliveryResult | None:
    """Ending a thread makes no run, so its trace is the checkpoint. None while there is none."""
    item = delivery.item
    # A waiting stage can itself stand at a write that left nothing to run.
    if snapshot.ended_by_hand and snapshot.checkpoint_id != item.checkpoint_id:
        # A jammed thread may stand at the copy that an attempt to ask again left.
        copies = item.deliveries.exclude(copy_id="").values_list("copy_id", flat=True)
        directly = snapshot.parent_checkpoint_id in (item.checkpoint_id, *copies)
        if directly and snapshot.newest_run_id == item.seen_after_run:
            return DeliveryResult(State.DELIVERED, ENDED)
        return DeliveryResult(State.UNKNOWN, RACED, raced=True)
    if delivery.state != State.SENT:
        return None
    if snapshot.find(item.fingerprint):
        return DeliveryResult(
            State.FAILED, "The deployment took the request but did not end the thread."
        )
    return DeliveryResult(State.DELIVERED, ENDED)


def _judge_answer(item: Item, run: Run, snapshot: Snapshot, repeats_ids: bool) -> DeliveryResult:
    pending = snapshot.find(item.fingerprint)
    if pending is None:
        if run.succeeded:
            return DeliveryResult(State.DELIVERED)
        if snapshot.errors:
            later = "; ".join(snapshot.errors)
            cause = f"The answer arrived. Another step then failed: {later}"
            # A tool's own error shows that the approved step was reached, and is its effect.
            reached = all(error.startswith("tools: ") for error in snapshot.errors)
            return DeliveryResult(
                State.DELIVERED, cause, stranded=not (reached or snapshot.pending)
            )
        if snapshot.checkpoint_id != item.checkpoint_id or item.interrupt_id:
            return DeliveryResult(
                State.DELIVERED, f"The answer arrived. {_how_it_ended(run)} later on."
            )
        return DeliveryResult(
            State.UNKNOWN, f"{_how_it_ended(run)} before its first step was saved."
        )
    if pending.error == CUT_SHORT and run.status == "error":
        cause = (
            "Another question of the same run failed, which hides whether this answer was executed."
        )
        return DeliveryResult(State.UNKNOWN, cause, jammed=True)
    if pending.error and run.status != "error":
        cause = f"{_how_it_ended(run)} after it took this answer, which may have been executed."
        return DeliveryResult(State.UNKNOWN, cause, jammed=True)
    if pending.error:
        cause = f"The graph raised an error on this answer: {pending.error}"
        if item.deliveries.filter(cause__startswith=REFUSED).exists():
            cause = f"{KEPT_THE_FIRST} The error: {pending.error}"
        return DeliveryResult(State.FAILED, cause, jammed=True)
    if snapshot.errors:
        return DeliveryResult(
            State.UNKNOWN,
            "Another step of the thread failed, which hides whether this answer was executed: "
            + "; ".join(snapshot.errors),
        )
    if run.succeeded and repeats_ids:
        return DeliveryResult(State.DELIVERED)  # The node asked the same thing again.
    return DeliveryResult(
        State.UNKNOWN, f"{_how_it_ended(run)}, but the question is still waiting."
    )


def _how_it_ended(run: Run) -> str:
    endings = {"success": "finished", "interrupted": "was cancelled", "timeout": "timed out"}
    return f"The run {endings.get(run.status, 'ended in an error')}"
