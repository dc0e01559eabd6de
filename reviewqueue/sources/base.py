"""What sync and delivery need from anything that hosts agents."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol, runtime_checkable

from reviewqueue.lib.jsontext import MAX_BYTES, MAX_DEPTH, Json, JsonObject, depth
from reviewqueue.questions.effects import Finding, ToolCall
from reviewqueue.questions.model import Answer, Kind, Part, Question, RawQuestion
from reviewqueue.questions.stages import WaitingStage

AT_STAGE = "stage"  # The position of a question that is a waiting stage.


class SourceError(Exception):
    """A request failed. The message is a sentence for an admin, and holds no secret."""


class Unavailable(SourceError):
    """The request certainly did nothing, and may work later."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unconfirmed(Unavailable):
    """It may have been carried out, and is safe to repeat: its receiver de-duplicates."""


class Rejected(SourceError):
    """The request certainly did nothing, and will not work as it is."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Uncertain(SourceError):
    """The request may have been carried out."""


class Untraceable(Uncertain):
    """It may have been carried out, and no later reading can show whether it was."""


class TooLarge(Uncertain):
    """The reply was past the size or time limit."""


@dataclass(frozen=True)
class OAuthClient:
    """For the client credentials grant."""

    token_url: str
    client_id: str
    client_secret: str = field(repr=False)
    scope: str = ""


@dataclass(frozen=True)
class Target:
    url: str
    graph: str = ""
    api_key: str = field(default="", repr=False)
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    stages: tuple[WaitingStage, ...] = ()
    oauth: OAuthClient | None = None


@dataclass(frozen=True)
class Listed:
    """A thread as a listing shows it: enough to tell whether to read it."""

    key: str
    status: str
    updated_at: str
    graph: str
    assistant: str
    lens: str = ""  # Names the settings that decide what it asks. Under others, it is read again.
    metadata: JsonObject = field(default_factory=dict, compare=False, repr=False)  # Never stored.

    @property
    def stamp(self) -> str:
        return f"{self.status}{self.lens} {self.updated_at}"[:100]


@dataclass(frozen=True)
class Run:
    id: str
    status: str
    created_at: str
    markers: frozenset[str]
    answered: frozenset[str]  # The interrupt ids that it answered, if it did nothing else.
    # A poll: it gave no input and no answer, and as far as can be seen it made no checkpoint.
    changed_nothing: bool = False
    identity: str = ""  # Who the server's own auth took its caller for.
    beside_old_answer: bool = False  # Ours, sent while the graph held an answer without an id.

    @property
    def in_flight(self) -> bool:
        return self.status in ("pending", "running")

    @property
    def succeeded(self) -> bool:
        return self.status == "success"

    def left_alone(self, interrupt_id: str) -> bool:
        """Whether it was a poll, or answered only that question's siblings."""
        only_siblings = bool(self.answered) and interrupt_id not in self.answered
        # A question without an id can be a breakpoint, which any run passes.
        return bool(interrupt_id) and (self.changed_nothing or only_siblings)


@dataclass(frozen=True)
class PendingInterrupt:
    """A question that a thread is waiting on."""

    fingerprint: str
    asked: RawQuestion
    interrupt_id: str
    position: str
    error: str = ""  # What its own task raised.
    obstacle: str = ""  # Why this server cannot take an answer to it.
    # Checkpoints of the same wait: a stage that was decided at one of them is not asked anew.
    follows: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # For a reviewer, before deciding. Not in the fingerprint.
    complaint: str = ""  # Why its `response_schema` refused the last answer. It takes another.
    took_answer: bool = False  # The graph went past it, and what failed came afterwards.
    shares_task: bool = False  # With other tools, any of which can take its answer.
    unsaved: bool = False  # It is asked below its task, where no checkpoint is kept.
    open_tool_calls: tuple[str, ...] = ()  # Those that ending the thread leaves with no result.


class Cause(StrEnum):
    """Why a thread that waits has no question to answer. These values are stored."""

    FACTORY = "factory"
    REMOTE_GRAPH = "remote_graph"
    MISSING_NODE = "missing_node"
    STATE_WRITE = "state_write"
    SCHEDULED_RUN = "scheduled_run"

    @property
    def sentence(self) -> str:
        return _CAUSES[self]


_CAUSES = {
    Cause.FACTORY: (
        "The thread is paused at a step that the server cannot show, as happens when a factory "
        "builds the graph from a run's context. Put that context on an assistant instead."
    ),
    Cause.REMOTE_GRAPH: (
        "The thread waits inside a RemoteGraph, whose state the server cannot read, so an answer "
        "could not be checked. Resume it from the client that started it."
    ),
    Cause.MISSING_NODE: (
        "The thread is paused at a node that its graph no longer has, as happens when a redeploy "
        "renames one. Deploy a version that has the node."
    ),
    Cause.STATE_WRITE: (
        "A write to the thread's state ended it while its question was unanswered. Rewind it to "
        "ask again."
    ),
    Cause.SCHEDULED_RUN: (
        "The thread waits behind a scheduled run, and takes no answer until that run has ended "
        "or is cancelled."
    ),
}


@dataclass(frozen=True)
class Blocked:
    cause: Cause
    starts_at: str = ""  # When the scheduled run starts, in ISO 8601.


@dataclass(frozen=True)
class CheckpointState:
    """A checkpoint, and the state there."""

    id: str
    parent: str
    by_hand: bool  # A write to the state made it, and not a run.
    at_rest: bool  # No node is due.
    values: JsonObject = field(repr=False)


def within_limits(asked: RawQuestion) -> RawQuestion:
    """A payload past the limits is replaced by the reason, so that its item is still listed."""
    both = [asked.payload, asked.response_schema]
    if max(map(depth, both)) > MAX_DEPTH:
        reason = f"This question is nested more than {MAX_DEPTH} levels deep."
    elif len(json.dumps(both, ensure_ascii=False).encode("utf-8", "replace")) > MAX_BYTES:
        reason = "This question is larger than 8 MB."
    else:
        return asked
    return RawQuestion(reason, node=asked.node, kind=Kind.TOO_LARGE)


@dataclass(frozen=True)
class Snapshot:
    """One consistent reading of a thread. While it is busy, only its runs can be trusted."""

    key: str
    runs: tuple[Run, ...]  # Newest first.
    busy: bool
    checkpoint_id: str = ""
    parent_checkpoint_id: str = ""
    paused_at: str = ""
    subgraphs: tuple[
        tuple[str, str], ...
    ] = ()  # The namespace and checkpoint of each one under way.
    pending: tuple[PendingInterrupt, ...] = ()
    errors: tuple[str, ...] = ()
    finished_steps: tuple[tuple[str, str], ...] = ()  # Position and name.
    ended_by_hand: bool = False
    copied: bool = False
    together: tuple[frozenset[str], ...] = ()  # Interrupt ids to answer in one run, or not at all.
    why_together: str = ""  # The source's own words for that.
    one_at_a_time: bool = False  # Each answer travels in a request of its own.
    safe_to_repeat: bool = False  # Sending a decision again cannot make it count twice.
    metadata: JsonObject = field(default_factory=dict)  # Short, plain values: no secrets.
    dropped_metadata: dict[str, str] = field(default_factory=dict)  # The other keys, and why.
    state: JsonObject = field(default_factory=dict, repr=False)  # For badges. It is never stored.
    at_stage: bool = False  # Its state has a waiting stage's value, answered or not.
    blocked: Blocked | None = None  # It waits, and has nothing to answer. Given even while busy.
    shows_no_tasks: bool = False  # Its state has none: it has finished, or cannot be shown.
    is_thread_copy: bool = False  # It waits where the thread that it was copied from did.
    original_key: str = ""  # That thread, where the state names it.
    holds_old_answer: bool = False  # One that had no id, and would go to the step's next question.
    can_replace_old_answer: bool = False
    # Under the server's own auth: who started the work, and who our latest run ran as.
    started_as: str = ""
    resumed_as: str = ""
    # What the next run must be given again. It can hold secrets, so it is never stored.
    inherited: JsonObject = field(default_factory=dict, repr=False)
    # The state as an EffectSource's server gave it, with the agent's messages. It is never stored.
    reply: JsonObject = field(default_factory=dict, repr=False, compare=False)

    @property
    def newest_run_id(self) -> str:
        return self.runs[0].id if self.runs else ""

    def find(self, fingerprint: str) -> PendingInterrupt | None:
        return next((each for each in self.pending if each.fingerprint == fingerprint), None)

    def too_soon(self, interrupt_ids: Collection[str]) -> set[str]:
        """Those of these that must not be answered without some other question."""
        ids = set(interrupt_ids)
        return {each for group in self.together if group - ids for each in group & ids}

    def runs_after(self, run_id: str) -> Sequence[Run]:
        ids = [run.id for run in self.runs]
        return self.runs[: ids.index(run_id)] if run_id in ids else self.runs

    def moved_on(self, run_id: str, interrupt_id: str) -> bool:
        """Whether a question seen after that run may since have been answered."""
        if run_id and all(run.id != run_id for run in self.runs):
            return True
        return not all(run.left_alone(interrupt_id) for run in self.runs_after(run_id))


# Called at the last moment before a request leaves. It raises Unavailable to hold it back.
LastCheck = Callable[[], None]


class Source(Protocol):
    def check(self) -> list[str]:
        """The deployment's graphs, or a SourceError that names the cause."""

    def threads(self, *, paused_only: bool, offset: int, limit: int) -> list[Listed]:
        """Most recently changed first."""

    def thread(self, key: str) -> Listed | None: ...

    def may_be_asking(self, listed: Listed) -> bool: ...

    def read(self, key: str, back_to: Collection[str] = ()) -> Snapshot | None:
        """None only if the thread is gone. Its runs reach back to all of those run ids."""

    def resume(
        self,
        snapshot: Snapshot,
        answers: Mapping[str, Json],
        markers: Sequence[str],
        last_check: LastCheck,
    ) -> str:
        """Start a run and return its id. With no answers, it carries on from where it stands.

        At a breakpoint, the answer under the blank id is the keys of the state to change.
        """

    def end(self, snapshot: Snapshot, last_check: LastCheck) -> None: ...

    def copy(self, snapshot: Snapshot, last_check: LastCheck) -> None:
        """Make the thread forget its current step's answers. This runs nothing."""

    def edited_before(self, key: str, checkpoint_id: str, run: Run, subgraph: str = "") -> bool:
        """Whether someone wrote to the state after that checkpoint and before that run."""

    def repeats_ids(self) -> bool:
        """Whether a question asked twice in one node keeps its interrupt id."""

    def close(self) -> None: ...


@runtime_checkable
class Counting(Protocol):
    def count_paused(self) -> int:
        """For showing progress. It is 0 where the deployment cannot say."""


@runtime_checkable
class StageSource(Source, Protocol):
    """One whose threads can also wait by ending at a stage."""

    def listable_stages(self) -> Sequence[WaitingStage]: ...

    def threads_at(self, stage: WaitingStage, *, offset: int, limit: int) -> list[Listed]:
        """Most recently changed first."""

    def write(
        self, snapshot: Snapshot, stage: WaitingStage, value: Json, last_check: LastCheck
    ) -> str:
        """Write the answer into the state. Gives the new checkpoint's id, if the server says."""

    def steps_since(self, key: str, checkpoint_id: str) -> list[CheckpointState]:
        """Newest first, back to that checkpoint and including it."""


class EffectSource(Source, Protocol):
    """One whose threads show what became of an agent's tool calls. Nothing here is masked."""

    def tool_calls(
        self, snapshot: Snapshot, interrupt_id: str, question: Question
    ) -> tuple[ToolCall | None, ...]:
        """The call that each part of a waiting question is about."""

    def must_search(self, snapshot: Snapshot, interrupt_id: str, question: Question) -> bool:
        """Whether tool_calls would make a request."""

    def effects(
        self,
        snapshot: Snapshot,
        asked_at: str,
        run_id: str,
        parts: Sequence[Part],
        answers: Sequence[Answer],
        calls: Sequence[ToolCall | None],
    ) -> tuple[Finding, ...] | None:
        """As the thread stands, now that this run has answered at the checkpoint `asked_at`.

        None if someone has written to its state since.
        """

    def effects_of_run(
        self,
        key: str,
        run_id: str,
        parts: Sequence[Part],
        answers: Sequence[Answer],
        calls: Sequence[ToolCall | None],
    ) -> tuple[Finding, ...]:
        """As that run left them, whatever has happened to the thread since."""
