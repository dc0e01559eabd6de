"""One look at a run: where it stands, and what it has said since the last look."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from reviewqueue.models import Delivery
from reviewqueue.sources.base import Blocked, Cause, Run
from reviewqueue.sources.langgraph.checkpoints import State, when
from reviewqueue.sources.langgraph.run_events import Cursor, Heard
from reviewqueue.threads.client import ThreadClient

LISTEN_SECONDS = 0.3
REPLAY_SECONDS = 2.0


class RunPhase(StrEnum):
    UNSENT = "unsent"
    NO_RUN = "no_run"
    QUEUED = "queued"
    RUNNING = "running"
    ASKING = "asking"
    BLOCKED = "blocked"
    STOPPED = "stopped"
    FAILED = "failed"
    FINISHED = "finished"
    MOVED_ON = "moved_on"


@dataclass(frozen=True)
class RunStatus:
    stage: RunPhase
    state: State | None = None
    run_id: str = ""
    heard: Heard = field(default_factory=lambda: Heard((), Cursor(), ended=True))
    blocked: Blocked | None = None

    @property
    def starts_at(self) -> datetime | None:
        return when(self.blocked.starts_at) if self.blocked else None

    @property
    def may_resume(self) -> bool:
        stranded = self.stage == RunPhase.FAILED and self.state and not self.state.asking
        return self.stage == RunPhase.STOPPED or bool(stranded and self.state and self.state.next)

    @property
    def in_flight(self) -> bool:
        return self.stage in (RunPhase.QUEUED, RunPhase.RUNNING)


def without_a_run(delivery: Delivery | None) -> RunStatus:
    return RunStatus(
        RunPhase.UNSENT if delivery and delivery.state in Delivery.LIVE else RunPhase.NO_RUN
    )


def look(client: ThreadClient, key: str, run_id: str, cursor: Cursor) -> RunStatus:
    """With no run id, the thread's run in flight, or else its newest."""
    runs = client.source.runs(key)
    run = next((each for each in runs if each.id == run_id), None) if run_id else foremost(runs)
    if run is None:
        return RunStatus(RunPhase.MOVED_ON if runs else RunPhase.NO_RUN)
    if run.in_flight:
        heard = client.listen(key, run.id, cursor, LISTEN_SECONDS)
    else:
        heard = client.listen(key, run.id, cursor.of_ended_run(), REPLAY_SECONDS)
    if not run.in_flight and run is not runs[0]:
        return RunStatus(RunPhase.MOVED_ON, None, run.id, heard)
    return replace(standing(client, key, run, client.state(key)), heard=heard)


def standing(client: ThreadClient, key: str, run: Run | None, state: State) -> RunStatus:
    """A state with nothing to run is not always a finished thread's, so this reads as sync does."""
    status = RunStatus(stage(run, state), state, run.id if run else "")
    if status.stage == RunPhase.ASKING and state.in_remote_graph:
        return replace(status, stage=RunPhase.BLOCKED, blocked=Blocked(Cause.REMOTE_GRAPH))
    if status.stage not in (RunPhase.FINISHED, RunPhase.QUEUED):
        return status
    listed = client.thread(key)  # The read goes by it, for as long as it is held.
    snapshot = client.source.read(key) if client.source.may_be_asking(listed) else None
    if snapshot and snapshot.blocked:
        phase = status.stage if snapshot.busy else RunPhase.BLOCKED
        return replace(status, stage=phase, blocked=snapshot.blocked)
    if snapshot and snapshot.pending and not snapshot.at_stage:
        return replace(status, stage=RunPhase.ASKING)
    return status


def foremost(runs: list[Run]) -> Run | None:
    """Runs can be queued behind the one that is running."""
    return next((run for run in runs if run.status == "running"), runs[0] if runs else None)


def stage(run: Run | None, state: State) -> RunPhase:
    if run is None:  # A copy has none of its original's runs.
        return RunPhase.ASKING if state.next else RunPhase.NO_RUN
    if run.in_flight:
        return RunPhase.RUNNING if run.status == "running" else RunPhase.QUEUED
    if run.status == "interrupted":
        return RunPhase.STOPPED if state.next else RunPhase.FINISHED
    if not run.succeeded:
        return RunPhase.FAILED
    return RunPhase.ASKING if state.next else RunPhase.FINISHED
