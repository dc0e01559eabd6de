"""The one path of a change to a thread: sole sender, verified, recorded, sent once."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import transaction

from reviewqueue import audit
from reviewqueue.audit import thread_events as record
from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.freshness import Freshness
from reviewqueue.core.leases import Lease
from reviewqueue.db import release_connection
from reviewqueue.items import status as lifecycle
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.models import AuditEvent, Delivery, Inbox, Thread
from reviewqueue.policies import evaluate as weighing
from reviewqueue.sources.base import LastCheck, Rejected, SourceError, Unavailable
from reviewqueue.sync import hints
from reviewqueue.threads import client as visit
from reviewqueue.threads import plans
from reviewqueue.threads.plans import Plan, Wish

LEASE_WAIT_SECONDS = 5.0

CHANGED = "The thread has changed since you looked, so nothing was done."
OCCUPIED = "Something else is being sent to this thread, so nothing was done. Try again."
GROWN_OLD = "The check of the thread had grown old."
NO_OUTCOME = "No reply from the deployment is recorded."


@dataclass(frozen=True)
class Outcome:
    kind: str  # One of record.OUTCOMES.
    cause: str = ""


def require_right(actor: Actor, inbox: Inbox, kind: str) -> None:
    if kind == record.STOP:
        access.require_decider(actor, inbox)
    else:
        access.require_admin(actor)


def preview(actor: Actor, inbox: Inbox, wish: Wish) -> Plan:
    require_right(actor, inbox, wish.kind)
    _refuse_if_held(inbox, wish)
    with visit.visiting(inbox, visit.PAGE_SECONDS) as there:
        return plans.plan(there, wish)


def carry_out(actor: Actor, inbox: Inbox, wish: Wish) -> Outcome:
    """Raises when nothing was recorded or sent. The same wish again gives the same outcome."""
    require_right(actor, inbox, wish.kind)
    _check_form(wish)
    if earlier := outcome_of(wish.change):
        return earlier
    with visit.visiting(inbox, visit.PAGE_SECONDS) as there:
        if not wish.new_thread:
            there.thread(wish.key)  # Before a row is made for it.
        with _as_sole_sender(inbox, wish.key) as lease:
            # A double click's second request has waited here for its first.
            if earlier := outcome_of(wish.change):
                return earlier
            _refuse_if_held(inbox, wish)
            release_connection()
            freshness = Freshness()
            plan = plans.plan(there, wish)
            last_check = freshness.last_check(GROWN_OLD)
            if plan.version != wish.version:
                raise Conflict(CHANGED)
            _record_request(actor, inbox, wish, plan, lease)
            release_connection()
            outcome, run_id = _send(plan, last_check)
            _record_outcome(actor, inbox, wish, outcome, run_id, lease)
            return outcome


def outcome_of(change: str) -> Outcome | None:
    """None until that confirmation has been used."""
    event = record.events(record.REQUESTS + record.OUTCOMES, "change", change).first()
    if event is None:
        return None
    if event.kind in record.REQUESTS:
        return Outcome(record.UNKNOWN, NO_OUTCOME)
    return Outcome(event.kind, event.content.read().get("cause", "") if event.content else "")


def made_here(inbox: Inbox, key: str) -> list[tuple[AuditEvent, Outcome | None]]:
    requests = record.within(record.events(record.REQUESTS, "thread", key), [inbox.pk])[:10]
    return [(event, outcome_of(event.facts()["change"])) for event in requests]


def _check_form(wish: Wish) -> None:
    try:
        complete = str(uuid.UUID(wish.change)) == wish.change
    except ValueError:
        complete = False
    if not complete:
        raise Invalid("The form is incomplete, so nothing was done. Try again.")
    if wish.kind == record.START:
        plans.read_input(wish.typed)


def _refuse_if_held(inbox: Inbox, wish: Wish) -> None:
    if wish.kind == record.STOP:
        return
    if inbox.paused:
        raise Conflict("This inbox is paused, so it sends nothing. Resume the inbox first.")
    deliveries = Delivery.objects.filter(thread__deployment=inbox.deployment, thread__key=wish.key)
    if deliveries.filter(state__in=Delivery.LIVE).exists():
        raise Conflict(
            "A decision is on its way to this thread. Wait for its outcome, or take it back."
        )
    if wish.kind in (record.START, record.RESUME):
        weighing.require_no_approvals_awaited(inbox.deployment, wish.key)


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


def _record_request(actor: Actor, inbox: Inbox, wish: Wish, plan: Plan, lease: Lease) -> None:
    with transaction.atomic():
        lease.confirm()
        _refuse_if_held(inbox, wish)  # Someone may have decided while the thread was read.
        lease.renew()
        content = audit.keep(plan.words) if plan.words else None
        facts = plan.facts | {"thread": wish.key, "change": wish.change}
        audit.record(wish.kind, actor, inbox=inbox, item=None, content=content, **facts)


def _send(plan: Plan, last_check: LastCheck) -> tuple[Outcome, str | None]:
    try:
        return Outcome(record.DONE), plan.send(last_check)
    except (Unavailable, Rejected) as error:
        return Outcome(record.NOT_DONE, str(error)), None
    except SourceError as error:
        # Never sent again: a late first request and its retry would both run.
        return Outcome(record.UNKNOWN, str(error)), None


def _record_outcome(
    actor: Actor, inbox: Inbox, wish: Wish, outcome: Outcome, run_id: str | None, lease: Lease
) -> None:
    with transaction.atomic():
        lifecycle.touch_thread(lease.pk)  # A read that began before the change is now stale.
        hints.read_soon(inbox.pk, wish.key)
        content = audit.keep({"cause": outcome.cause}) if outcome.cause else None
        audit.record(
            outcome.kind,
            actor,
            inbox=inbox,
            content=content,
            thread=wish.key,
            change=wish.change,
            run=run_id,
        )
