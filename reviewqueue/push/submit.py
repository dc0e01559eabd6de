"""An agent asks, asks something else under the same key, or withdraws its question."""

import uuid
from dataclasses import replace
from typing import Any

from django.db.models import Q

from reviewqueue import audit
from reviewqueue.core.access import Actor
from reviewqueue.core.locks import lock_rows, lock_thread
from reviewqueue.core.masks import holds_personal_data
from reviewqueue.core.transactions import write_transaction
from reviewqueue.delivery import outcomes
from reviewqueue.items.content import QuestionParser, RenderedItem
from reviewqueue.items.status import set_status, touch_thread
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Decision, Delivery, Inbox, Item, PushedQuestion, Thread
from reviewqueue.push import limits, rows, spending
from reviewqueue.sources.pushed import Posed
from reviewqueue.sync import mirror

State, Status = Delivery.State, Item.Status

LONGEST_KEY = 1000
LONGEST_THREAD_ID = 200
MOST_METADATA = 50
LONGEST_METADATA = 200
MOST_DROPPED = 300

REPLACED = "The agent has asked something else under the same key."
WITHDRAWN = "The agent has withdrawn this question."


def push(
    actor: Actor,
    inbox: Inbox,
    thread_id: str,
    posed: Posed,
    *,
    once: bool = False,
    limited: bool = True,
) -> tuple[Item, bool]:
    """The item, and whether it is new. The caller has checked that the actor may ask here."""
    _require_storable("key", posed.key, LONGEST_KEY)
    thread_key = thread_id or (str(uuid.uuid4()) if once else _thread_for(posed.key, inbox))
    _require_storable("thread_id", thread_key, LONGEST_THREAD_ID)
    posed = _with_plain_metadata(posed)
    digest = rows.digest(actor.user_id, posed)
    key_digest, counted = rows.key_digest(actor.user_id, posed), limited and actor.user_id
    while not (item := _asked_before(inbox, thread_id, digest)):
        if counted:  # Before the slow part, and with no lock, so that a refusal costs little.
            try:
                limits.check(inbox, counted, key_digest)
            except limits.OverLimit:
                # The same push, sent twice at once, may have just taken the last place.
                if _asked_before(inbox, thread_id, digest):
                    continue
                raise
        parser = QuestionParser.of(inbox.pk)
        rendered = parser.prepare(posed.asked, thread_key)
        row = rows.new(actor.user_id, posed, digest)
        with write_transaction():
            thread = _lock(inbox, thread_key, key_digest)
            if (
                not _asked_before(inbox, thread_id, digest)
                and QuestionParser.of(inbox.pk) == parser
            ):
                if counted:
                    limits.take(inbox, counted, key_digest)
                return _add(actor, thread, row, posed, rendered, once), True
    return item, False


@write_transaction()
def withdraw(actor: Actor, row: PushedQuestion) -> None:
    lock_thread(row.thread_id)
    item = rows.item_of(row)
    if item.status in (Status.SUPERSEDED, Status.DISMISSED):
        return
    leaving = item.deliveries.filter(state__in=Delivery.LIVE).exclude(sent_at=None)
    if item.status in (Status.DELIVERED, Status.UNKNOWN) or leaving.exists():
        raise Conflict("It is too late to withdraw this: its answer is out, or may be.")
    stop_asking(actor, row, WITHDRAWN)
    audit.record("item.withdrawn", actor, item=item)


def _thread_for(key: str, inbox: Inbox) -> str:
    """A thread's id is never masked or erased, and a digest would confirm a guess."""
    fits = len(key) <= LONGEST_THREAD_ID and not holds_personal_data(key, inbox)
    return key if fits else str(uuid.uuid4())


def _asked_before(inbox: Inbox, thread_id: str, digest: str) -> Item | None:
    row = next(iter(rows.with_digest(inbox.pk, digest)), None)
    item = rows.item_of(row) if row else None
    if row and item and _may_ask_afresh(row, item):
        return None
    if item and thread_id not in ("", item.thread.key) and not item.erased_at:
        raise Conflict(
            f"This key and payload are item {item.pk}, of another thread. "
            "Give each thread's question a key of its own."
        )
    return item


def _may_ask_afresh(row: PushedQuestion, item: Item) -> bool:
    """Whether it is used up, or was replaced or withdrawn and its key has had no answer since.

    Not at an AG-UI endpoint, whose thread never goes back to an interrupt.
    """
    if item.once:
        return spending.is_used_up(row, item)
    if row.waiting or item.status != Status.SUPERSEDED or not item.inbox.source_kind.can_ask_afresh:
        return False
    since = PushedQuestion.objects.filter(
        inbox=item.inbox, key_digest=row.key_digest, pk__gte=row.pk
    )
    sent = Delivery.objects.filter(thread__in=since.values("thread")).exclude(sent_at=None)
    answers = Q(item__interrupt_id__in=since.values("interrupt_id"))
    # In the record's order, since the clock can step back.
    asked_at = item.events.order_by("pk").values("pk")[:1]
    endings = Q(
        decision__action=Decision.Action.END_THREAD,
        item__events__kind="delivery.sending",
        item__events__pk__gt=asked_at,
    )
    return not sent.filter(answers | endings).exists()


def _lock(inbox: Inbox, thread_id: str, key_digest: str) -> Thread:
    """The inbox, since a key can move between threads, then this thread and the key's last."""
    live = Inbox.objects.filter(pk=inbox.pk, removed_at=None)
    if not lock_rows(live):
        raise NotFound(f"The inbox “{inbox.slug}” has been removed.")
    thread, _ = Thread.objects.get_or_create(
        deployment=inbox.deployment, key=thread_id, defaults={"inbox": inbox}
    )
    others = rows.waiting_under(inbox.pk, key_digest) + spending.unspent_under(inbox.pk, key_digest)
    for pk in sorted({thread.pk, *(row.thread_id for row in others)}):
        lock_thread(pk)
    return thread


def _add(
    actor: Actor,
    thread: Thread,
    row: PushedQuestion,
    posed: Posed,
    rendered: RenderedItem,
    once: bool,
) -> Item:
    row.inbox_id, row.thread, repeat_of = thread.inbox_id, thread, None
    if once:
        row.use = PushedQuestion.Use.UNSPENT
        repeat_of = spending.in_doubt_under(row.inbox_id, row.key_digest)
    for earlier in rows.waiting_under(row.inbox_id, row.key_digest):
        stop_asking(actor, earlier, REPLACED)
    spending.expire_under(actor, row.inbox_id, row.key_digest)
    for closed in rows.with_digest(row.inbox_id, row.digest):
        closed.digest = uuid.uuid4().hex  # From now on, the same push finds the new item.
        closed.save(update_fields=["digest"])
    row.save()
    snapshot = rows.snapshot_of(thread.key, {row.interrupt_id: posed}, rows.newest_run(thread.pk))
    mirror.add(thread, snapshot, snapshot.pending[0], rendered, once=once, repeat_of=repeat_of)
    touch_thread(thread.pk)
    item = rows.item_of(row)
    terms: dict[str, Any] = {"good_for_seconds": spending.LIFETIME.seconds, "repeat_of": repeat_of}
    audit.record("item.pushed", actor, item=item, **(terms if once else {}))
    return item


def stop_asking(actor: Actor, row: PushedQuestion, reason: str) -> None:
    """A request under way is its delivery job's to settle, and one in doubt a person's."""
    item = rows.item_of(row)
    rows.close(item.thread_id, [item.interrupt_id])
    touch_thread(item.thread_id)
    if held := item.deliveries.filter(state=State.WAITING).first():
        if held.sent_at:
            cause = f"{reason} An earlier attempt may have arrived."
            outcomes.settle(held, State.UNKNOWN, cause, actor=actor)
        else:
            outcomes.settle(held, State.NOT_SENT, reason, actor=actor)
    elif item.status in (Status.OPEN, Status.FAILED):
        set_status(item, Status.SUPERSEDED, reason)


def _require_storable(name: str, text: str, longest: int) -> None:
    if not 0 < len(text) <= longest:
        raise Invalid(f"{name} must have 1 to {longest} characters. Use a digest of a longer one.")
    if jsontext.storable(text, longest) != text:
        raise Invalid(f"{name} holds a NUL or half a surrogate pair, which cannot be stored.")


def _with_plain_metadata(posed: Posed) -> Posed:
    """A policy must be able to tell a key that was dropped from one that was never given."""
    kept: JsonObject = {}
    dropped: dict[str, str] = {}
    for name, value in posed.metadata.items():
        if value is None or len(name) > LONGEST_METADATA:
            continue
        if not isinstance(value, str | int | float) or len(str(value)) > LONGEST_METADATA:
            cause = f"only numbers, true, false and up to {LONGEST_METADATA} characters are kept"
        elif len(kept) == MOST_METADATA:
            cause = f"only {MOST_METADATA} keys are kept"
        else:
            kept[name] = value
            continue
        if len(dropped) < MOST_DROPPED:
            dropped[name] = cause
    return replace(posed, metadata=kept, dropped_metadata=dropped)
