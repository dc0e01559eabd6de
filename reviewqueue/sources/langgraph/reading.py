"""One consistent reading of a thread. An ordinary one needs only its runs and its state."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import dropwhile, takewhile
from typing import Any

from reviewqueue.questions.stages import WaitingStage
from reviewqueue.sources.base import (
    Blocked,
    Cause,
    Listed,
    PendingInterrupt,
    Rejected,
    Run,
    Snapshot,
    TooLarge,
    Uncertain,
)
from reviewqueue.sources.langgraph import (
    blockers,
    complaints,
    inheritance,
    metadata,
    replies,
    runs,
    state,
    tasks,
    waiting,
    warnings,
)
from reviewqueue.sources.langgraph.calls import thread_path
from reviewqueue.sources.langgraph.replies import later, mapping
from reviewqueue.sources.langgraph.runs import Row
from reviewqueue.sources.langgraph.server import LONGEST_PAGE, Server

FIRST_RUNS = 5


class ThreadReading:
    """`listed` is the thread as a listing has just shown it, if one has."""

    def __init__(self, server: Server, key: str, back_to: set[str], listed: Listed | None) -> None:
        self.server, self.key, self.back_to, self.listed = server, key, back_to, listed
        self.rows: list[Row] = []
        self.runs: tuple[Run, ...] = ()
        self.reply: dict[str, Any] = {}

    def snapshot(self, stages: Sequence[WaitingStage]) -> Snapshot:
        server, key = self.server, self.key
        server.info()  # Now, so that no request stands between the check and the send.
        early = self._early_state()
        self.rows = self._runs_back_to()
        self.runs = runs.with_polls_marked(self.rows)
        self._unmark_polls(self._polls_that_moved_on())
        if any(run.in_flight for run in self.runs):
            blocked = blockers.behind_scheduled_run(server, key, self.rows)
            return Snapshot(key, self.runs, busy=True, blocked=blocked)
        # Otherwise a state is known to belong to a run only if read between two looks at that run.
        is_final = bool(self.rows) and state.is_where_it_paused(self.rows[0], early)
        snapshot = self._with_settings(self._read_state(early if is_final else None, stages))
        if not is_final and _ids(server.newest_runs(key, 1)) != _ids(self.rows[:1]):
            return Snapshot(key, self.runs, busy=True)
        # The checkpoint can be older than the question, and the run than a write to the state.
        ran = [row.get("updated_at") for row in self._without_polls(self.rows)[:1]]
        paused_at = max(map(replies.name, [self.reply.get("created_at"), *ran]))
        together = server.answered_together(self.reply, {p.interrupt_id for p in snapshot.pending})
        return replace(snapshot, paused_at=paused_at, together=together, reply=self.reply)

    def _early_state(self) -> object:
        """A thread that looks newly paused may need no second look at its runs."""
        if not self.back_to and self._is_listed_as_paused and self.server.shows_requests:
            with suppress(Uncertain):  # The next try finds the cause, or reports it.
                return self.server.state_reply(self.key)
        return None

    @property
    def _is_listed_as_paused(self) -> bool:
        return bool(self.listed and self.listed.status == "interrupted")

    def _runs_back_to(self) -> list[Row]:
        # Always from the top, since a run that starts between two pages would shift them.
        limit = FIRST_RUNS
        while True:
            rows = self.server.newest_runs(self.key, limit)
            if self.back_to <= set(_ids(rows)) or len(rows) < limit or limit >= LONGEST_PAGE:
                return rows
            limit = min(limit * 10, LONGEST_PAGE)

    @cached_property
    def _all_rows(self) -> list[Row]:
        """What a resume needs can be any number of runs back."""
        if len(self.rows) < FIRST_RUNS:
            return self.rows
        rows = self.server.newest_runs(self.key, LONGEST_PAGE)
        return list(dropwhile(lambda row: row.get("run_id") != self.runs[0].id, rows)) or self.rows

    @cached_property
    def _thread(self) -> dict[str, Any]:
        return mapping(self.server.get(thread_path(self.key)))

    def _polls_that_moved_on(self) -> Iterable[str]:
        """Of those just before a run of ours, whose checkpoints ours may since have covered."""
        since = dropwhile(lambda run: not run.markers, self.runs)
        for run in takewhile(lambda run: run.id not in self.back_to, since if self.back_to else ()):
            try:
                if run.changed_nothing and self.server.checkpoints(self.key, 1, run_id=run.id):
                    yield run.id
            except (Rejected, Uncertain):  # Not every server can filter its history.
                yield run.id

    def _unmark_polls(self, run_ids: Iterable[str]) -> None:
        ids = set(run_ids)
        self.runs = tuple(
            replace(r, changed_nothing=False) if r.id in ids else r for r in self.runs
        )

    def _without_polls(self, rows: Sequence[Row]) -> list[Row]:
        marked = {run.id: run for run in (*runs.with_polls_marked(rows), *self.runs)}
        return [row for row in rows if not marked[row["run_id"]].changed_nothing] or list(rows)

    def _read_state(self, reply: object, stages: Sequence[WaitingStage]) -> Snapshot:
        try:
            self.reply = state.checked(reply or self.server.state_reply(self.key))
        except TooLarge:
            raise
        except Uncertain:
            if not (outer := blockers.state_around_remote_graph(self.server, self.key, self.rows)):
                raise
            self.reply = state.checked(outer)
            self._unmark_polls(tasks.writers(outer))
            # What the parent lists may since have been answered on the other server.
            snapshot = state.snapshot(self.key, self.runs, self.reply)
            return replace(snapshot, pending=(), blocked=Blocked(Cause.REMOTE_GRAPH))
        self._unmark_polls(tasks.writers(self.reply))
        snapshot = state.snapshot(
            self.key,
            self.runs,
            self.reply,
            complaints.find(self.reply, self.rows),
            self._failed_after_finishing(),
            takes_edits=self.server.shows_requests,
        )
        head = waiting.step(self.reply)
        snapshot = waiting.with_stage(snapshot, head, stages, partial(self.server.steps, self.key))
        if not (snapshot.pending or snapshot.errors or snapshot.at_stage):
            snapshot = self._with_what_is_hidden(snapshot)
        if not snapshot.pending:
            return snapshot
        snapshot = self._with_metadata(replace(snapshot, state=head.values))
        return self._with_copy(self._with_risks(snapshot))

    def _failed_after_finishing(self) -> dict[str, list[dict[str, Any]]]:
        """By task id, the questions of those whose router raised. Only history still has them."""
        failed = [task for task in tasks.innermost(self.reply) if task.has_failed]
        # A task keeps an old error once it has finished, so no other may explain this failure.
        if not (self.runs and self.runs[0].status == "error" and all(t.has_result for t in failed)):
            return {}
        return {
            task.row["id"]: past.interrupts
            for task in failed
            for row in self.server.checkpoints(self.key, 1, task.graph_namespace)
            for past in tasks.of(row)
            if past.row.get("id") == task.row.get("id", "")
        }

    def _with_what_is_hidden(self, snapshot: Snapshot) -> Snapshot:
        """The state shows nothing to answer. The thread itself may say otherwise."""
        if snapshot.ended_by_hand:
            lost = blockers.lost_to_state_write(self.server, self.key, self.reply)
            return replace(snapshot, blocked=lost)
        if not (self.runs and self.runs[0].succeeded and self._may_be_paused()):
            return snapshot
        if self._thread.get("status") != "interrupted" or "interrupts" not in self._thread:
            return snapshot
        if not blockers.may_have_own_graph(self.server, self._without_polls(self._all_rows)[0]):
            return replace(snapshot, blocked=Blocked(Cause.MISSING_NODE))
        asking = [
            {"id": task_id, "path": [task_id], "interrupts": interrupts}
            for task_id, interrupts in mapping(self._thread["interrupts"]).items()
            if interrupts and all(each.get("id") for each in replies.objects(interrupts))
        ]
        if not asking:
            return replace(snapshot, blocked=Blocked(Cause.FACTORY))
        snapshot = state.snapshot(self.key, self.runs, self.reply | {"tasks": asking})
        pending = tuple(_warned(each, warnings.FROM_THREAD) for each in snapshot.pending)
        return replace(snapshot, pending=pending, shows_no_tasks=True)

    def _may_be_paused(self) -> bool:
        newest = self.runs[0].id
        return (
            self._is_listed_as_paused
            or newest in self.back_to  # It was asking, and has not run since.
            or tasks.writer(self.reply) not in (newest, "")
            or runs.FROM_THREAD in runs.notes(self.rows[0])
        )

    def _with_risks(self, snapshot: Snapshot) -> Snapshot:
        askers = {
            replies.name(interrupt.get("id")): task
            for task in tasks.innermost(self.reply)
            for interrupt in task.interrupts
        }
        holds = all(each.interrupt_id for each in snapshot.pending) and self._holds_old_answer()
        pending = [
            self._looked_into(each, askers[each.interrupt_id], closely=holds)
            if each.interrupt_id in askers
            else each
            for each in snapshot.pending
        ]
        # An answer without an id replaces the old one, but goes to whichever question comes first.
        alone = len(pending) == len(tasks.of(self.reply)) == 1 and not pending[0].unsaved
        if self.server.repeats_ids() and any(t.asks_from_within for t in askers.values()):
            alone = False  # Whether that subgraph keeps checkpoints is not known.
        if holds and not alone:
            pending = [_warned(each, warnings.OLD_ANSWER) for each in pending]
        return replace(
            snapshot,
            pending=tuple(pending),
            holds_old_answer=holds,
            can_replace_old_answer=holds and alone,
        )

    def _holds_old_answer(self) -> bool:
        """LangGraph keeps an answer that had no id until the outermost step has ended."""
        writer, made = tasks.writer(self.reply), self.reply.get("created_at")
        if writer in _ids(self._all_rows):
            since = list(takewhile(lambda row: row["run_id"] != writer, self._all_rows))
        else:
            since = [row for row in self._all_rows if later(row.get("created_at"), made)]
        return any(map(runs.answers_without_id, since))

    def _looked_into(
        self, pending: PendingInterrupt, task: tasks.Task, *, closely: bool
    ) -> PendingInterrupt:
        if not task.asks_from_within:
            if self._runs_several_tools(task):
                return replace(_warned(pending, warnings.SHARED_TASK), shares_task=True)
            return pending
        last = next((run for run in self.runs if not run.changed_nothing), None)
        if not (last and (last.answered or closely)):
            return pending
        # The state does not show this subgraph, but history has its checkpoints, if it keeps any.
        # Older servers fail on such a namespace, so there a failure says nothing.
        with suppress(Rejected, *([Uncertain] if self.server.repeats_ids() else [])):
            saved = self.server.checkpoints(self.key, 1, task.namespace) or (
                # There when it is compiled with checkpointer=True.
                self.server.checkpoints(self.key, 1, task.namespace.rpartition(":")[0])
            )
            answered_it = pending.interrupt_id in last.answered
            moved_on = answered_it and any(tasks.writer(row) == last.id for row in saved)
            return replace(pending, unsaved=not saved, took_answer=moved_on)
        return pending

    def _runs_several_tools(self, task: tasks.Task) -> bool:
        if not task.has_several_calls or task.node.endswith(".after_model"):
            return False
        if task.node != "tools" and self.rows:
            with suppress(Rejected, Uncertain):  # Not every graph can be drawn.
                return any(
                    str(node.get("id")).rpartition(":")[2] == task.node
                    and "__tools" in mapping(node.get("metadata"))
                    for node in blockers.drawn_nodes(self.server, self.rows[0])
                )
        return task.node == "tools"

    def _with_copy(self, snapshot: Snapshot) -> Snapshot:
        """A copy stands at a checkpoint that is older than the thread."""
        if self.rows and tasks.writer(self.reply) in ("", *_ids(self._all_rows)):
            return snapshot
        if not later(self._thread.get("created_at"), self.reply.get("created_at")):
            return snapshot
        named = replies.name(mapping(self.reply.get("metadata")).get("thread_id"))
        return replace(
            snapshot,
            pending=tuple(_warned(each, warnings.COPY) for each in snapshot.pending),
            is_thread_copy=True,
            original_key="" if named == self.key else named,
        )

    def _with_metadata(self, snapshot: Snapshot) -> Snapshot:
        made = [each.get("created_at") for each in (self.reply, *self.rows[:1])]
        listed = self.listed
        # Policies go by it, so a listing from before this question will not do.
        if listed and listed.status != "busy" and all(later(listed.updated_at, t) for t in made):
            thread: object = {"metadata": listed.metadata}
        else:
            thread = self._thread
        kept = metadata.gather(thread, self._all_rows)
        dropped = metadata.dropped(thread, self._all_rows, kept)
        return replace(snapshot, metadata=kept, dropped_metadata=dropped)

    def _with_settings(self, snapshot: Snapshot) -> Snapshot:
        if not self.rows:
            listed = replies.listed(self._thread)
            assistant = listed.assistant or listed.graph
            inherited = inheritance.from_checkpoint(assistant, self.reply.get("metadata"))
            return replace(snapshot, inherited=inherited)
        rows = self.rows if any(map(_is_their_start, self.rows)) else self._all_rows
        return replace(
            snapshot,
            inherited=inheritance.from_runs(self._without_polls(rows)),
            started_as=next((runs.run(row).identity for row in rows if _is_their_start(row)), ""),
            resumed_as=next((runs.run(row).identity for row in rows if runs.is_ours(row)), ""),
        )


def _is_their_start(row: Row) -> bool:
    return not runs.is_ours(row) and (runs.has_input(row) or not runs.shows_request(row))


def _warned(pending: PendingInterrupt, sentence: str) -> PendingInterrupt:
    return replace(pending, warnings=(*pending.warnings, sentence))


def _ids(rows: Sequence[Row]) -> list[object]:
    return [row.get("run_id") for row in rows]
