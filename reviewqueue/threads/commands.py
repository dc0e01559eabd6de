"""Changes a thread: takes its lease, checks it, records the request, and sends it once."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from reviewqueue import audit
from reviewqueue.audit import thread_events
from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.freshness import Freshness
from reviewqueue.core.leases import Lease
from reviewqueue.core.locks import lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import release_connection
from reviewqueue.items.status import touch_thread
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.models import AuditEvent, Delivery, Inbox, Item, Thread
from reviewqueue.policies.evaluate import require_no_approvals_awaited
from reviewqueue.sources.base import LastCheck, Rejected, SourceError, Unavailable
from reviewqueue.sync import hints
from reviewqueue.threads import messages, plans
from reviewqueue.threads.client import PAGE_SECONDS, connect
from reviewqueue.threads.plans import Plan, ThreadCommand

LEASE_WAIT_SECONDS = 5.0

CHANGED = "The thread has changed since you looked, so nothing was done."
OCCUPIED = "Something else is being sent to this thread, so nothing was done. Try again."
GROWN_OLD = "Too much time passed between checking the thread and sending. Try again."
USED = "This form or id was already used for a different request, so nothing was done this time."
NO_OUTCOME = "No reply from the deployment is recorded."


@dataclass(frozen=True)
class Outcome:
    kind: str  # One of thread_events.OUTCOMES.
    cause: str = ""


def require_right(actor: Actor, inbox: Inbox, kind: str) -> None:
    if kind == thread_events.STOP:
        access.require_decider(actor, inbox)
    elif kind == thread_events.MESSAGE:
        messages.require_right(actor, inbox)
    else:
        access.require_admin(actor)


def preview(actor: Actor, inbox: Inbox, command: ThreadCommand) -> Plan:
    require_right(actor, inbox, command.kind)
    _refuse_if_held(inbox, command)
    with connect(inbox, PAGE_SECONDS) as client:
        return plans.plan(client, command)


def carry_out(actor: Actor, inbox: Inbox, command: ThreadCommand) -> Outcome:
    """Raises when nothing was recorded or sent. The same command again gives the same outcome."""
    require_right(actor, inbox, command.kind)
    _check_form(command)
    if earlier := _already_made(inbox, command):
        return earlier
    with connect(inbox, PAGE_SECONDS) as client:
        if not command.new_thread:
            client.thread(command.key)  # Before a row is made for it.
        with _as_sole_sender(inbox, command.key) as lease:
            # A double click's second request has waited here for its first.
            if earlier := _already_made(inbox, command):
                return earlier
            _refuse_if_held(inbox, command)
            release_connection()
            freshness = Freshness()
            plan = plans.plan(client, command)
            last_check = freshness.last_check(GROWN_OLD)
            if plan.version != command.version:
                raise Conflict(CHANGED)
            item = _record_request(actor, inbox, command, plan, lease)
            release_connection()
            outcome, run_id = _send(plan, last_check)
            _record_outcome(actor, inbox, item, command, outcome, run_id, lease)
            return outcome


def carry_out_unseen(actor: Actor, inbox: Inbox, command: ThreadCommand) -> Outcome:
    """With no confirmation: to the thread as it is now. Of two such calls at once, one is done."""
    require_right(actor, inbox, command.kind)
    _check_form(command)
    if earlier := _already_made(inbox, command):
        return earlier
    version = preview(actor, inbox, command).version
    return carry_out(actor, inbox, replace(command, version=version))


def outcome_of(change: str) -> Outcome | None:
    """None until that confirmation has been used."""
    event = thread_events.events(
        thread_events.REQUESTS + thread_events.OUTCOMES, "change", change
    ).first()
    if event is None:
        return None
    if event.kind in thread_events.REQUESTS:
        return Outcome(thread_events.UNKNOWN, NO_OUTCOME)
    return Outcome(event.kind, event.content.read().get("cause", "") if event.content else "")


def made_here(inbox: Inbox, key: str) -> list[tuple[AuditEvent, Outcome | None]]:
    requests = thread_events.within(
        thread_events.events(thread_events.REQUESTS, "thread", key), [inbox.pk]
    )[:10]
    return [(event, outcome_of(event.facts()["change"])) for event in requests]


def _already_made(inbox: Inbox, command: ThreadCommand) -> Outcome | None:
    request = thread_events.events(thread_events.REQUESTS, "change", command.change).first()
    if request is None:
        return None
    made = (request.kind, request.inbox_id, request.facts()["thread"])
    words = request.content.read() if request.content else {}
    # The first outcome would say that these other words were sent.
    reworded = words.get("text", words.get("input", command.typed)) != command.typed
    if reworded or made != (command.kind, inbox.pk, command.key):
        raise Conflict(USED)
    return outcome_of(command.change)


def _check_form(command: ThreadCommand) -> None:
    try:
        complete = str(uuid.UUID(command.change)) == command.change
    except ValueError:
        complete = False
    if not complete:
        raise Invalid("The form is incomplete, so nothing was done. Try again.")
    if command.kind == thread_events.START:
        plans.read_input(command.typed)
    if command.kind == thread_events.MESSAGE:
        messages.as_input(command.typed)


def _refuse_if_held(inbox: Inbox, command: ThreadCommand) -> Item | None:
    """Gives the item that the change is recorded under, if it has one."""
    if command.kind == thread_events.STOP:
        return None
    if inbox.paused:
        raise Conflict("This inbox is paused, so it sends nothing. Resume the inbox first.")
    deliveries = Delivery.objects.filter(
        thread__deployment=inbox.deployment, thread__key=command.key
    )
    if deliveries.filter(state__in=Delivery.LIVE).exists():
        raise Conflict(
            "A decision is on its way to this thread. Wait for its outcome, or take it back."
        )
    if command.kind in (thread_events.START, thread_events.RESUME):
        require_no_approvals_awaited(inbox.deployment, command.key)
    return messages.item_for(inbox, command.key) if command.kind == thread_events.MESSAGE else None


@contextmanager
def _as_sole_sender(inbox: Inbox, key: str) -> Iterator[Lease]:
    thread, _ = Thread.objects.get_or_create(
        deployment=inbox.deployment, key=key, defaults={"inbox": inbox}
    )
    deadline = time.monotonic() + LEASE_WAIT_SECONDS
    # A worker that follows a run takes the lease often, but never for long.
    while not (lease := Lease.take(Thread.objects.all(), thread.pk)):
        if time.monotonic() > deadline:
            raise Conflict(OCCUPIED)
        time.sleep(0.03)
    try:
        yield lease
    except Lease.Lost:
        raise Conflict(OCCUPIED) from None
    finally:
        lease.release()


def _record_request(
    actor: Actor, inbox: Inbox, command: ThreadCommand, plan: Plan, lease: Lease
) -> Item | None:
    with write_transaction():
        lease.confirm()
        # Someone may have decided while the thread was read.
        item = _refuse_if_held(inbox, command)
        lease.renew()
        content = audit.keep(plan.words) if plan.words else None
        facts = plan.facts | {"thread": command.key, "change": command.change}
        audit.record(command.kind, actor, inbox=inbox, item=item, content=content, **facts)
    return item


def _send(plan: Plan, last_check: LastCheck) -> tuple[Outcome, str | None]:
    try:
        return Outcome(thread_events.DONE), plan.send(last_check)
    except (Unavailable, Rejected) as error:
        return Outcome(thread_events.NOT_DONE, str(error)), None
    except SourceError as error:
        # Never sent again: a late first request and its retry would both run.
        return Outcome(thread_events.UNKNOWN, str(error)), None


def _record_outcome(
    actor: Actor,
    inbox: Inbox,
    item: Item | None,
    command: ThreadCommand,
    outcome: Outcome,
    run_id: str | None,
    lease: Lease,
) -> None:
    with write_transaction():
        lock_thread(lease.pk)
        touch_thread(lease.pk)  # A read that began before the change is now stale.
        hints.read_soon(inbox.pk, command.key)
        content = audit.keep({"cause": outcome.cause}) if outcome.cause else None
        audit.record(
            outcome.kind,
            actor,
            inbox=inbox,
            item=item,
            content=content,
            thread=command.key,
            change=command.change,
            run=run_id,
        )
