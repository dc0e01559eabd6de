"""One visit to a thread by the worker that holds its lease: read, follow up, verify, send."""

import json
import threading
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import cast

from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core.access import WORKER
from reviewqueue.core.freshness import Freshness
from reviewqueue.core.leases import Lease
from reviewqueue.core.locks import lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import release_connection
from reviewqueue.db.updates import update_where
from reviewqueue.delivery import (
    judging,
    outcomes,
    queries,
    stage_writes,
    throttle,
    tracking,
    verifying,
)
from reviewqueue.delivery.effects import calls, reading
from reviewqueue.delivery.tracking import Evidence
from reviewqueue.items.content import QuestionParser
from reviewqueue.items.queries import unfinished_items
from reviewqueue.items.status import touch_thread
from reviewqueue.lib import large_json
from reviewqueue.lib.clock import stopwatch
from reviewqueue.models import Decision, Delivery, Inbox, Item, Thread
from reviewqueue.questions.stages import WaitingStage
from reviewqueue.sources.backoff import backoff
from reviewqueue.sources.base import (
    CheckpointState,
    EffectSource,
    LastCheck,
    Rejected,
    Snapshot,
    Source,
    SourceError,
    StageSource,
    Unavailable,
    Unconfirmed,
    Untraceable,
)
from reviewqueue.sync import hints, mirror
from reviewqueue.sync.queries import being_delivered

State, Action = Delivery.State, Decision.Action

# How long to hold on to a request's result while the database is away.
RECORD_SECONDS = 300.0
FIRST_LOOK = timedelta(seconds=0.25)  # After a request. Few runs have ended sooner.

GROWN_OLD = "Too much time passed after the thread was checked, so it will be checked again."


def postpone(lease: Lease, error: SourceError) -> None:
    """The thread could not be read. Nothing is concluded from that."""
    with write_transaction():
        lease.confirm()
        now = timezone.now()
        for delivery in Delivery.objects.filter(thread_id=lease.pk, due_at__lte=now):
            delivery.attempts += 1
            delivery.due_at = now + backoff(delivery.attempts, error)
            delivery.missing_since = None
            if delivery.state == State.WAITING:
                delivery.cause = str(error)
            delivery.save()


class DeliveryJob:
    def __init__(
        self, inbox: Inbox, source: Source, lease: Lease, stopping: threading.Event
    ) -> None:
        self.inbox, self.source, self.lease, self.stopping = inbox, source, lease, stopping
        self._repeats: set[int] = set()  # Deliveries that had already sent something.
        self._has_sent = False
        self._calls: dict[int, calls.Calls] = {}  # By delivery.
        self._expects_effects = False
        self._judged_by: Snapshot | None = None

    @large_json.sharing()
    def run(self) -> None:
        self._attempt(may_send=True)
        if self._has_sent and self.inbox.source_kind.takes_pushes and not self.stopping.is_set():
            self._attempt(may_send=False)  # Here a run has ended by the time its request returns.
        if self._judged_by and not self.stopping.is_set():
            self._read_effects(self._judged_by)

    def _read_effects(self, snapshot: Snapshot) -> None:
        """The outcomes are committed, and the thread's next delivery need not wait for this."""
        if due := reading.loaded(reading.due().filter(thread=self.lease.pk)):
            self.lease.release()
            reading.read(cast(EffectSource, self.source), due, snapshot)

    def _attempt(self, *, may_send: bool) -> None:
        [thread] = queries.thread(self.lease.pk)
        if thread.inbox_id != self.inbox.pk:
            return  # It has moved since it was seen due, and this source is the old inbox's.
        deliveries = queries.unsettled(thread.pk, timezone.now(), True)
        # Another worker may have been here since this one saw it due, and been told to wait.
        if not any(each.due_at and each.due_at <= timezone.now() for each in deliveries):
            return
        self._expects_effects = deliveries[0].expects_effects
        back_to = {item.seen_after_run for item in unfinished_items((thread.pk,))}
        self._expect_to_wait()
        freshness = Freshness()
        evidence = self._gather(thread, deliveries, back_to)
        last_check = freshness.last_check(GROWN_OLD)
        # While a decision waits to be sent, the thread's next question cannot be there yet.
        sent = any(each.state != State.WAITING for each in deliveries)
        ready = None
        if sent and evidence.snapshot and evidence.snapshot.pending:
            ready = mirror.prepare(thread, evidence.snapshot, QuestionParser.of(thread.inbox_id))
        with throttle.transaction_in_turn():
            self.lease.confirm()
            # Any that a person took back during the read are gone from this second look.
            deliveries = self._afresh(deliveries, with_decisions=True)
            batch = self._take_stock(thread, deliveries, evidence, ready)
            snapshot = evidence.snapshot
            if self._expects_effects and any(each.due_at is None for each in deliveries):
                self._judged_by = snapshot
            # A request that a stopping worker cut short would be in doubt for no good reason.
            if not batch or snapshot is None or self.stopping.is_set() or not may_send:
                return
            stage = stage_writes.stage_answered(batch[0])
            asks_again = batch[0].decision.action == Action.ASK_AGAIN
            copies_first = asks_again and not verifying.is_our_copy(batch[0], snapshot)
            if copies_first:
                # From here on it cannot be taken back: the thread would be left asking nothing.
                Delivery.objects.filter(pk=batch[0].pk).update(sent_at=timezone.now())
                self._repeats = {batch[0].pk}
            else:
                self._mark_sending(batch, snapshot)
            self.lease.renew()
        self._expect_to_wait()
        if copies_first:
            self._copy(batch, snapshot, last_check)
        else:
            self._send(batch, snapshot, stage, last_check)

    def _expect_to_wait(self) -> None:
        if self.inbox.address:  # Without one, the source is all in the database.
            release_connection()

    def _afresh(self, deliveries: Sequence[Delivery], *, with_decisions: bool) -> list[Delivery]:
        present = queries.unsettled(self.lease.pk, timezone.now(), with_decisions)
        return [each for each in present if each in deliveries]

    def _gather(self, thread: Thread, deliveries: list[Delivery], back_to: set[str]) -> Evidence:
        read = partial(self.source.read, thread.key, back_to)
        snapshot, self._calls = calls.read_and_match(self.source, read, deliveries)
        edited = frozenset(
            delivery.pk
            for delivery in deliveries
            if snapshot and delivery.decision.action == Action.ANSWER
            for run in judging.own_runs(delivery, snapshot)[:1]
            if not run.in_flight
            for subgraph, verified in [
                ("", delivery.copy_id or delivery.item.checkpoint_id),
                *json.loads(delivery.subgraphs),
            ]
            if self.source.edited_before(thread.key, verified, run, subgraph)
        )
        steps = {each.pk: self._steps(each, snapshot) for each in deliveries if snapshot}
        return Evidence(snapshot, edited, self.source.repeats_ids(), steps)

    def _steps(self, delivery: Delivery, snapshot: Snapshot) -> list[CheckpointState]:
        """Where to look for a write that may have left."""
        asked_at = delivery.item.checkpoint_id
        if snapshot.checkpoint_id == asked_at or not stage_writes.may_be_written(delivery):
            return []
        release_connection()
        return cast(StageSource, self.source).steps_since(snapshot.key, asked_at)

    def _take_stock(
        self,
        as_read: Thread,
        deliveries: list[Delivery],
        evidence: Evidence,
        ready: mirror.Preparation | None,
    ) -> list[Delivery]:
        thread = lock_thread(as_read.pk)
        snapshot, unsent = evidence.snapshot, []
        for delivery in deliveries:
            # Step 2: a waiting one can have a run too, after a restore from a backup.
            if delivery.state != State.WAITING or (
                snapshot and judging.own_runs(delivery, snapshot)
            ):
                tracking.follow(delivery, evidence)
            elif not tracking.follow_write(delivery, evidence):
                unsent.append(delivery)
        batch = verifying.ready(unsent, snapshot)
        if batch:
            return batch
        if thread.revision == as_read.revision:
            mirror.apply(thread, snapshot, ready)
        if thread.revision != as_read.revision or (snapshot and snapshot.busy):
            Thread.objects.filter(pk=thread.pk).update(stamp="")
            if not being_delivered((thread.pk,)):
                hints.read_soon(thread.inbox_id, thread.key)
        return []

    def _mark_sending(self, batch: Sequence[Delivery], snapshot: Snapshot) -> None:
        """Step 4. Once this commits, no worker ever sends these again by itself."""
        now = timezone.now()
        self._repeats = {delivery.pk for delivery in batch if delivery.sent_at}
        if self._expects_effects:
            calls.expect_run(self.lease.pk)
        for delivery in batch:
            calls.watch(delivery, self._calls.get(delivery.pk, ()), snapshot)
            delivery.state, delivery.cause = State.SENDING, ""
            delivery.sent_at, delivery.due_at, delivery.missing_since = now, now, None
            delivery.attempts += 1
            delivery.subgraphs = json.dumps(snapshot.subgraphs)
            if delivery.decision.action == Action.ASK_AGAIN:
                delivery.copy_id = snapshot.checkpoint_id
            delivery.save()
            update_where(Item, {"pk": delivery.item_id}, seen_after_run=snapshot.newest_run_id)
        touch_thread(self.lease.pk)
        for delivery in batch:
            audit.record(
                "delivery.sending",
                WORKER,
                item=delivery.item,
                decision=delivery.decision_id,
                delivery=delivery.pk,
            )

    def _copy(self, batch: Sequence[Delivery], snapshot: Snapshot, last_check: LastCheck) -> None:
        """It runs nothing, so it is safe to repeat. The next visit finds the copy and runs it."""
        try:
            self.source.copy(snapshot, last_check)
        except Rejected as error:
            return self._note_result(batch, State.FAILED, error)
        self._note_result(batch, State.WAITING)

    def _send(
        self,
        batch: Sequence[Delivery],
        snapshot: Snapshot,
        stage: WaitingStage | None,
        last_check: LastCheck,
    ) -> None:
        answers = {}
        for delivery in batch:
            decided = delivery.decision.content.read()
            if "resume" in decided:
                answers[delivery.item.interrupt_id] = decided["resume"]
        markers = [str(delivery.decision.marker) for delivery in batch]
        run_id = copy_id = ""
        try:
            if batch[0].decision.action == Action.END_THREAD:
                self.source.end(snapshot, last_check)
            elif stage and not stage_writes.is_written(batch[0]):
                writer = cast(StageSource, self.source)
                copy_id = writer.write(snapshot, stage, answers[""], last_check)
            elif stage:
                written = replace(
                    snapshot, inherited=snapshot.inherited | stage_writes.run_input(stage)
                )
                run_id = self.source.resume(written, {}, markers, last_check)
            else:
                run_id = self.source.resume(snapshot, answers, markers, last_check)
        except Unavailable as error:
            self._note_result(batch, State.WAITING, error)  # Step 5.
        except Rejected as error:
            self._note_result(batch, State.FAILED, error)
        except Untraceable as error:
            self._note_result(batch, State.UNKNOWN, error)
        except SourceError as error:
            self._note_result(batch, State.SENDING, error)  # Step 6.
        else:
            self._note_result(batch, State.SENT, run_id=run_id, copy_id=copy_id)
            self._has_sent = True

    def _note_result(
        self,
        batch: Sequence[Delivery],
        state: Delivery.State,
        error: SourceError | None = None,
        run_id: str = "",
        copy_id: str = "",
    ) -> None:
        """Only this worker knows that a request was refused. Forgotten, it would end unknown."""
        waited = stopwatch()
        while True:
            try:
                return self._store_result(batch, state, error, run_id, copy_id)
            except (DatabaseError, InterfaceError):
                connection.close()
                if waited() > RECORD_SECONDS or self.stopping.wait(0.5):
                    raise

    def _store_result(
        self,
        batch: Sequence[Delivery],
        state: Delivery.State,
        error: SourceError | None,
        run_id: str,
        copy_id: str,
    ) -> None:
        first_look = FIRST_LOOK if self.inbox.source_kind.has_threads else timedelta()
        with throttle.transaction_in_turn():
            self.lease.confirm()
            for delivery in self._afresh(batch, with_decisions=False):
                if state in (State.FAILED, State.UNKNOWN):
                    lead = stage_writes.RUN_REFUSED if stage_writes.is_written(delivery) else ""
                    outcomes.settle(delivery, state, f"{lead} {error}".strip())
                    continue
                wait = backoff(delivery.attempts, error) if error else first_look
                delivery.state, delivery.run_id = state, run_id
                delivery.cause, delivery.due_at = str(error or ""), timezone.now() + wait
                delivery.copy_id = copy_id or delivery.copy_id
                # A refusal does not undo an earlier attempt, a copy or a write to the state.
                may_have_arrived = isinstance(error, Unconfirmed) or delivery.pk in self._repeats
                if state == State.WAITING and not may_have_arrived:
                    delivery.sent_at = None
                delivery.save()
            touch_thread(self.lease.pk)
