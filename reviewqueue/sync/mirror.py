"""Makes one thread's items agree with a snapshot of it. Sync and delivery both end here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from django.utils import timezone

from reviewqueue.core.locks import require_thread_lock
from reviewqueue.db import release_connection
from reviewqueue.items import badges, recheck, repeats, warnings
from reviewqueue.items.content import QuestionParser, RenderedItem
from reviewqueue.items.queries import unfinished_items
from reviewqueue.items.status import awaits_a_person, set_status, touch_thread
from reviewqueue.lib import jsontext
from reviewqueue.models import Item, ItemContent, Thread
from reviewqueue.notifications import outbox
from reviewqueue.policies import enforce
from reviewqueue.sources.base import AT_STAGE, PendingInterrupt, Snapshot
from reviewqueue.sources.langgraph.checkpoints import when
from reviewqueue.sync import blocked, hints
from reviewqueue.sync.queries import being_delivered

Status = Item.Status

GONE = "The thread no longer exists on the deployment."
ANSWERED_ELSEWHERE = "It was answered elsewhere."
CHANGED = "The thread has changed, and no longer asks this question."
UNJAMMED = "The step that had failed has since run, so the question can be answered again."


def why_superseded(item: Item, snapshot: Snapshot | None) -> str:
    """Blank while the thread is still asking this very question, as far as can be seen."""
    if snapshot is None:
        return GONE
    if snapshot.busy and snapshot.blocked:  # A run that is only scheduled has done nothing yet.
        snapshot = replace(snapshot, runs=tuple(r for r in snapshot.runs if not r.in_flight))
    if snapshot.moved_on(item.seen_after_run, item.interrupt_id):
        later = snapshot.runs_after(item.seen_after_run)
        answered = any(item.interrupt_id in run.answered for run in later)
        return ANSWERED_ELSEWHERE if answered else CHANGED
    if snapshot.busy or is_copied(item, snapshot):
        return ""
    pending = snapshot.find(item.fingerprint)
    if pending is None:
        return snapshot.blocked.cause.sentence if snapshot.blocked else CHANGED
    jam = _why_jammed(snapshot, pending)
    return "" if bool(jam) == item.jammed else jam or UNJAMMED


def is_copied(item: Item, snapshot: Snapshot) -> bool:
    """The first half of asking again is done. Until the second, the thread asks nothing."""
    return (
        item.jammed
        and snapshot.copied
        and not (snapshot.pending or snapshot.errors)
        and snapshot.parent_checkpoint_id == item.parent_checkpoint_id
        and snapshot.newest_run_id == item.seen_after_run
    )


@dataclass(frozen=True)
class Preparation:
    """The slow part of apply, done before the lock is taken."""

    parser: QuestionParser
    questions: Mapping[str, RenderedItem]  # By fingerprint.

    @property
    def size(self) -> int:
        return sum(len(each.content_fields["payload"]) for each in self.questions.values())


def prepare(
    thread: Thread | None, snapshot: Snapshot | None, parser: QuestionParser
) -> Preparation | None:
    """Of the questions that look new."""
    if snapshot is None or not snapshot.pending:
        return None
    items = unfinished_items((thread.pk,)) if thread else []
    known = {item.fingerprint for item in items if not why_superseded(item, snapshot)}
    release_connection()
    new = [each for each in snapshot.pending if each.fingerprint not in known]
    return Preparation(
        parser, {each.fingerprint: parser.prepare(each.asked, snapshot.key) for each in new}
    )


def apply(
    thread: Thread,
    snapshot: Snapshot | None,
    rendered: Preparation | None = None,
    *,
    adding: bool = True,
) -> None:
    """The thread must be unchanged since before the snapshot was read."""
    require_thread_lock(thread.pk)
    if being_delivered((thread.pk,)):
        return  # Our own run would look like someone else's. Its delivery calls this when done.
    represented = set()
    for item in unfinished_items((thread.pk,)):
        reason = why_superseded(item, snapshot)
        if not reason and snapshot:
            represented.add(item.fingerprint)
            _still_waiting(item, snapshot)
        elif awaits_a_person(item):
            set_status(item, Status.SUPERSEDED, reason)
        elif item.status == Status.DECIDED:
            # Only its delivery may close it: the run that we see could be its own.
            represented.add(item.fingerprint)
    if adding and snapshot:
        _add_all(thread, snapshot, rendered, represented)
    if blocked.store(thread, snapshot if adding else None):
        hints.read_soon(thread.inbox_id, thread.key)  # Only sync may write Sync.blocked.
    touch_thread(thread.pk)


def apply_to_new(thread: Thread, snapshot: Snapshot, rendered: Preparation | None) -> None:
    """For a thread made in this transaction, this is all that apply would do."""
    _add_all(thread, snapshot, rendered, ())
    blocked.store(thread, snapshot)


def _add_all(
    thread: Thread, snapshot: Snapshot, rendered: Preparation | None, represented: Collection[str]
) -> None:
    _note_origins(thread, snapshot)
    # A copy asks nothing and has forgotten what ran, so what is known of that is kept.
    if snapshot.busy or not snapshot.pending:
        return
    for pending in snapshot.pending:
        if pending.fingerprint not in represented and not _is_decided(thread, pending):
            add(thread, snapshot, pending, _under_present_rules(thread, pending, rendered))
    hidden = [each for each in snapshot.pending if _outcome_is_hidden(snapshot, each)]
    steps = jsontext.dump(
        [*snapshot.finished_steps, *((each.position, each.asked.node) for each in hidden)]
    )
    if steps != thread.finished_steps:
        thread.finished_steps = steps
        thread.save(update_fields=["finished_steps"])


def _note_origins(thread: Thread, snapshot: Snapshot) -> None:
    changes = {}
    if snapshot.resumed_as and snapshot.resumed_as != thread.resumed_as:
        changes["resumed_as"] = snapshot.resumed_as
    if snapshot.original_key and snapshot.original_key != thread.original_key:
        changes["original_key"] = snapshot.original_key
    # Only with a question, or any later read would undo its erasure.
    if snapshot.pending and snapshot.started_as != thread.started_as.real():
        changes["started_as"] = snapshot.started_as
    if changes:
        Thread.objects.filter(pk=thread.pk).update(**changes)


def _under_present_rules(
    thread: Thread, pending: PendingInterrupt, rendered: Preparation | None
) -> RenderedItem:
    """A rule saved since the preparation has already been applied to the items that it found."""
    parser = QuestionParser.of(thread.inbox_id)
    ready = rendered.questions if rendered and rendered.parser == parser else {}
    return ready.get(pending.fingerprint) or parser.prepare(pending.asked, thread.key)


def _still_waiting(item: Item, snapshot: Snapshot) -> None:
    if awaits_a_person(item) and not snapshot.busy:
        if item.seen_after_run != snapshot.newest_run_id:
            Item.objects.filter(pk=item.pk).update(seen_after_run=snapshot.newest_run_id)
        if pending := snapshot.find(item.fingerprint):
            _refresh_warnings(item, snapshot, pending)
        if snapshot.state:
            badges.store(item, snapshot.state)


def _refresh_warnings(item: Item, snapshot: Snapshot, pending: PendingInterrupt) -> None:
    fields = warnings.content_fields(pending)
    if not ItemContent.objects.filter(pk=item.pk).exclude(**fields).update(**fields):
        return
    marks = {"copied": True, "repeated": True} if snapshot.is_thread_copy else {}
    Item.objects.filter(pk=item.pk).update(changed_at=timezone.now(), **marks)
    if item.status == Status.OPEN:
        recheck.schedule(item)


def _is_decided(thread: Thread, pending: PendingInterrupt) -> bool:
    """Neither writing a stage's answer nor ending its thread changes the stage's value."""
    if not pending.follows:
        return False
    same_wait = thread.items.filter(position=AT_STAGE, checkpoint_id__in=pending.follows)
    return same_wait.exclude(status__in=(Status.OPEN, Status.SUPERSEDED)).exists()


def add(
    thread: Thread,
    snapshot: Snapshot,
    pending: PendingInterrupt,
    rendered: RenderedItem,
    *,
    once: bool = False,
    repeat_of: int | None = None,
) -> None:
    require_thread_lock(thread.pk)
    jam = _why_jammed(snapshot, pending)
    if not jam and _outcome_is_hidden(snapshot, pending):
        return
    item = Item(
        inbox_id=thread.inbox_id,
        thread=thread,
        asked_at=_asked_at(snapshot),
        fingerprint=pending.fingerprint,
        seen_after_run=snapshot.newest_run_id,
        interrupt_id=pending.interrupt_id,
        checkpoint_id=snapshot.checkpoint_id,
        parent_checkpoint_id=snapshot.parent_checkpoint_id,
        position=pending.position,
        note=pending.obstacle,
        copied=snapshot.is_thread_copy,
        once=once,
        repeat_of=repeat_of,
    )
    if jam:
        item.status, item.jammed, item.note = Status.FAILED, True, jam
    item.repeated = (
        item.copied
        or repeat_of is not None
        or repeats.is_repeat(item, rendered.content_fields["payload"])
        or repeats.asks_again(thread, snapshot.parent_checkpoint_id, pending.asked.payload)
    )
    dropped = jsontext.dump(snapshot.dropped_metadata)
    rendered.save(
        item, snapshot.metadata, dropped_metadata=dropped, **warnings.content_fields(pending)
    )
    badges.store(item, snapshot.state)
    on_item_created(item)


def _why_jammed(snapshot: Snapshot, pending: PendingInterrupt) -> str:
    """Errors hold up answers, so a thread in error needs an item that can be asked again."""
    if pending.error:
        return f"The graph raised an error at this question: {pending.error}"
    if snapshot.errors and not any(each.error for each in snapshot.pending):
        errors = "; ".join(snapshot.errors)
        return f"Another step of this thread failed, which holds up this question: {errors}"
    return ""


def _outcome_is_hidden(snapshot: Snapshot, pending: PendingInterrupt) -> bool:
    """After an error or a cancellation, a question can stay listed though its answer ran."""
    for run in snapshot.runs if snapshot.errors else ():
        if run.succeeded:
            break
        if pending.interrupt_id in run.answered:
            return not pending.error or run.status != "error"
    return False


def _asked_at(snapshot: Snapshot) -> datetime:
    now = timezone.now()
    return min(now, when(snapshot.paused_at) or now)


def on_item_created(item: Item) -> None:
    """In the transaction that stores it."""
    is_open = item.status == Item.Status.OPEN
    outbox.note(outbox.Occasion.NEW if is_open else outbox.Occasion.FAILED, item)
    if is_open:
        enforce.route_new(item)
