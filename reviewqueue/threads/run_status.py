"""One look at a run: where it stands, and what it has said since the last look."""

from dataclasses import dataclass, field
from enum import StrEnum

from reviewqueue.models import Delivery
from reviewqueue.sources.base import Run
from reviewqueue.sources.langgraph.checkpoints import State
from reviewqueue.sources.langgraph.run_events import Cursor, Heard
from reviewqueue.threads.client import Visit

LISTEN_SECONDS = 0.3
REPLAY_SECONDS = 2.0


class Stage(StrEnum):
    UNSENT = "unsent"
    NO_RUN = "no_run"
    QUEUED = "queued"
    RUNNING = "running"
    ASKING = "asking"
    STOPPED = "stopped"
    FAILED = "failed"
    FINISHED = "finished"
    MOVED_ON = "moved_on"


@dataclass(frozen=True)
class Look:
    stage: Stage
    state: State | None = None
    run_id: str = ""
    heard: Heard = field(default_factory=lambda: Heard((), Cursor(), ended=True))

    @property
    def in_flight(self) -> bool:
        return self.stage in (Stage.QUEUED, Stage.RUNNING)


def without_a_run(delivery: Delivery | None) -> Look:
    return Look(Stage.UNSENT if delivery and delivery.state in Delivery.LIVE else Stage.NO_RUN)


def look(visit: Visit, key: str, run_id: str, cursor: Cursor) -> Look:
    """With no run id, the thread's run in flight, or else its newest."""
    runs = visit.source.runs(key)
    run = next((each for each in runs if each.id == run_id), None) if run_id else foremost(runs)
    if run is None:
        return Look(Stage.MOVED_ON if runs else Stage.NO_RUN)
    seconds = LISTEN_SECONDS if run.in_flight else REPLAY_SECONDS
    heard = visit.listen(key, run.id, cursor, seconds)
    if not run.in_flight and run is not runs[0]:
        return Look(Stage.MOVED_ON, None, run.id, heard)
    state = visit.state(key)
    return Look(stage(run, state), state, run.id, heard)


def foremost(runs: list[Run]) -> Run | None:
    """Runs can be queued behind the one that is running."""
    return next((run for run in runs if run.status == "running"), runs[0] if runs else None)


def stage(run: Run | None, state: State) -> Stage:
    if run is None:
        return Stage.NO_RUN
    if run.in_flight:
        return Stage.RUNNING if run.status == "running" else Stage.QUEUED
    if run.status == "interrupted":
        return Stage.STOPPED if state.next else Stage.FINISHED
    if not run.succeeded:
        return Stage.FAILED
    return Stage.ASKING if state.next else Stage.FINISHED
