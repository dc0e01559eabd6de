"""Finds the waiting stage that a thread has ended at."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from reviewqueue.lib import jsontext
from reviewqueue.questions.model import Kind
from reviewqueue.questions.stages import WaitingStage
from reviewqueue.sources.base import (
    AT_STAGE,
    CheckpointState,
    PendingInterrupt,
    Snapshot,
    within_limits,
)
from reviewqueue.sources.langgraph.replies import checkpoint_id, mapping, parent_id

# Gives the thread's checkpoints, newest first, at least as far back as one that passes the test.
History = Callable[[Callable[[CheckpointState], bool]], list[CheckpointState]]


def step(row: object) -> CheckpointState:
    """From a thread's state, or a row of its history."""
    fields = mapping(row)
    return CheckpointState(
        id=checkpoint_id(row),
        parent=parent_id(row),
        by_hand=mapping(fields.get("metadata")).get("source") == "update",
        at_rest=not fields.get("next"),
        values=mapping(fields.get("values")),
    )


def with_stage(
    snapshot: Snapshot, head: CheckpointState, stages: Sequence[WaitingStage], history: History
) -> Snapshot:
    if snapshot.errors or any(each.asked.kind != Kind.BREAKPOINT for each in snapshot.pending):
        return snapshot
    stage = next((each for each in stages if each.is_in(head.values)), None)
    wait = _same_wait(stage, head, history) if stage else [head]
    follows = tuple(each.id for each in wait)
    # A write can give a finished thread a next node, which looks just like a breakpoint.
    left_behind = (*follows, head.parent) if head.by_hand else ()
    pending = [replace(each, follows=left_behind) for each in snapshot.pending]
    if stage and head.at_rest and not _was_answered(stage, wait):
        asked = within_limits(stage.ask(head.values))
        fingerprint = jsontext.digest([head.id, stage.definition])
        pending = [PendingInterrupt(fingerprint, asked, "", AT_STAGE, follows=follows)]
    return replace(snapshot, pending=tuple(pending), at_stage=stage is not None)


def _same_wait(
    stage: WaitingStage, head: CheckpointState, history: History
) -> list[CheckpointState]:
    """Newest first: back through writes by hand, to where this wait began or was set afresh."""
    wait = [head]
    if not head.by_hand:
        return wait
    known = {each.id: each for each in history(lambda s: s.id < head.id and not s.by_hand)}
    while wait[-1].by_hand and (before := known.pop(wait[-1].parent, None)):
        if not stage.is_in(before.values):
            break
        cleared = _has_answer(stage, before) and not _has_answer(stage, wait[-1])
        wait.append(before)
        if cleared:
            break
    return wait


def _was_answered(stage: WaitingStage, wait: Sequence[CheckpointState]) -> bool:
    """Whether anyone has written an answer during it. One left from an earlier wait is not."""
    return _has_answer(stage, wait[0]) and any(
        not jsontext.same(after.values.get(stage.write), before.values.get(stage.write))
        for after, before in pairwise(wait)
    )


def _has_answer(stage: WaitingStage, at: CheckpointState) -> bool:
    return at.values.get(stage.write) is not None
