"""Whether an answer went astray, though its run looks like any other. It makes no request."""

from dataclasses import dataclass
from enum import StrEnum

from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json
from reviewqueue.sources.base import Run, Snapshot


class Fate(StrEnum):
    NOT_TAKEN = "not_taken"  # The graph never got it.
    IN_DOUBT = "in_doubt"  # It may have reached another question, or have been acted on.
    REFUSED = "refused"  # By its schema, it seems. Then the question takes another answer.
    FAILED_LATER = "failed_later"  # The graph took it and went on, and then failed in that step.
    REUSED = "reused"  # It arrived. An earlier answer may have gone to a question nobody saw.


@dataclass(frozen=True)
class AnsweredQuestion:
    """What an item keeps of the question that was answered."""

    fingerprint: str
    interrupt_id: str
    checkpoint_id: str
    position: str
    payload: Json


@dataclass(frozen=True)
class Finding:
    fate: Fate
    sentence: str


REFUSED = "The graph refused this answer:"
MAY_BE_KEPT = (
    "That looks like its schema's check, which keeps nothing. If the node's own code made the "
    "check, it will run with this answer again, whatever is sent next."
)
NO_CHECKPOINTS = (
    "The graph did not take the answer, and asks again. The question comes from a subgraph that "
    "keeps no checkpoints, so it has a new id at every run. Compile that subgraph without "
    "checkpointer=False."
)
NO_NODE = (
    "The graph did not take the answer: it no longer has the node that asked. Deploy the version "
    "that has it, or start the work again."
)
UNREADABLE_FAILURE = (
    "The run did not finish, and the server cannot show the step that asked, so the answer may "
    "have been acted on. Look at what the thread did."
)
OTHER_TOOL = (
    "The same question came back from a step that runs several tools at once, so the answer may "
    "have reached another tool's question. Look at what the thread did."
)
OLD_ANSWER = (
    "LangGraph still held an earlier answer that was sent without an id. If this step had a "
    "further question, our run gave it that answer, and nobody saw the question."
)


def fate_of(answered: AnsweredQuestion, run: Run, snapshot: Snapshot) -> Finding | None:
    """`run` carried the answer, and has ended. None where the thread shows nothing amiss."""
    is_current = all(each.changed_nothing for each in snapshot.runs_after(run.id))
    same_step = answered.interrupt_id and snapshot.checkpoint_id == answered.checkpoint_id
    if same_step and is_current and (found := _at_the_same_step(answered, run, snapshot)):
        return found
    return Finding(Fate.REUSED, OLD_ANSWER) if run.beside_old_answer else None


def _at_the_same_step(answered: AnsweredQuestion, run: Run, snapshot: Snapshot) -> Finding | None:
    if snapshot.shows_no_tasks and not snapshot.pending:
        if run.succeeded:
            return Finding(Fate.NOT_TAKEN, NO_NODE)
        return Finding(Fate.IN_DOUBT, UNREADABLE_FAILURE)
    if still := snapshot.find(answered.fingerprint):
        if still.complaint and run.status == "error":
            return Finding(Fate.REFUSED, f"{REFUSED} {still.complaint}. {MAY_BE_KEPT}")
        if still.error and still.took_answer:
            sentence = (
                f"The graph took this answer, then failed. It may have acted on it: {still.error}"
            )
            return Finding(Fate.FAILED_LATER, sentence)
    for each in snapshot.pending if run.succeeded else ():
        if each.position != answered.position:
            continue
        if jsontext.same(each.asked.payload, answered.payload):
            if each.shares_task:
                return Finding(Fate.IN_DOUBT, OTHER_TOOL)
            if each.unsaved and each.interrupt_id != answered.interrupt_id:
                return Finding(Fate.NOT_TAKEN, NO_CHECKPOINTS)
    return None
