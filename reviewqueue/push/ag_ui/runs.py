"""Records a request to start a run. The worker sends it, in starting.py."""

import uuid

from django.db.models import QuerySet

from reviewqueue import audit
from reviewqueue.audit import thread_events
from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.masks import masks_for, refuse_masks
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Inbox, StartedRun, Thread

Status = StartedRun.Status

# ag-ui-langgraph's, which it reads in snake case and camel case, and tRPC-Agent-Go's.
_RESUMING = {"forwardedProps": ("command", "nodename"), "state": ("resumemap", "checkpointid")}


def find_endpoint(actor: Actor, slug: str) -> Inbox:
    """An inbox in which they may start runs."""
    inbox = access.find_push_inbox(actor, slug)
    if not inbox.source_kind.starts_runs:
        raise Conflict(f"The inbox “{slug}” has no AG-UI endpoint to start a run at.")
    return inbox


@write_transaction()
def start(
    actor: Actor, inbox: Inbox, thread_id: str | None, given: JsonObject
) -> tuple[StartedRun, bool]:
    """The run, and whether it is new. `given` has RunAgentInput's own names."""
    key = str(uuid.uuid4()) if thread_id is None else _checked(thread_id)
    refuse_masks(given)
    _refuse_resuming(given)
    lock_configuration()
    if earlier := _of(inbox).filter(thread_key=key).exclude(status=Status.NOT_SENT).first():
        if earlier.actor != actor.name and not actor.is_admin:
            raise Conflict("That thread was started by someone else. Use a new thread_id.")
        if not jsontext.same(earlier.request.read().get("input", given), given):
            raise Conflict("That thread was started with another input. Use a new thread_id.")
        return earlier, False
    if Thread.objects.filter(deployment=inbox.deployment, key=key).exists():
        raise Conflict("That thread has already asked here. Use a new thread_id.")
    if inbox.paused:
        raise Conflict("This inbox is paused, so it sends nothing. Resume the inbox first.")
    run = StartedRun.objects.create(
        inbox=inbox, thread_key=key, actor=actor.name, request=audit.keep({"input": given})
    )
    audit.record(
        thread_events.START, actor, inbox=inbox, item=None, content=run.request, **facts_of(run)
    )
    return run, True


def facts_of(run: StartedRun) -> dict[str, str]:
    return {"thread": run.thread_key, "change": f"start-{run.pk}"}


def find(actor: Actor, inbox: Inbox, thread_id: uuid.UUID) -> StartedRun:
    theirs = _of(inbox) if actor.is_admin else _of(inbox).filter(actor=actor.name)
    if run := theirs.filter(thread_key=str(thread_id)).first():
        return run
    raise NotFound(f"You have started no run on thread {thread_id} in this inbox.")


def newest(inbox: Inbox, count: int) -> list[StartedRun]:
    return list(_of(inbox)[:count])


def note_of(run: StartedRun, inbox: Inbox) -> str:
    """Why it ended as it did. That may quote the agent."""
    cause = run.outcome.read().get("cause", "") if run.outcome else ""
    return str(masks_for(inbox).cover(cause))


def _of(inbox: Inbox) -> QuerySet[StartedRun]:
    return StartedRun.objects.filter(inbox=inbox).select_related("outcome").order_by("-pk")


def _refuse_resuming(given: JsonObject) -> None:
    """With the inbox's headers, these would answer an interrupt or skip it, with no decision."""
    for place, names in _RESUMING.items():
        for name in held if isinstance(held := given.get(place), dict) else ():
            if name.replace("_", "").lower() in names:
                raise Invalid(f"A first run cannot be given {name}: only a decision resumes a run.")


def _checked(thread_id: str) -> str:
    """The id stays in the audit record for good, so it must not be anyone's data."""
    try:
        return str(uuid.UUID(thread_id))
    except ValueError:
        raise Invalid("thread_id must be a UUID.") from None
