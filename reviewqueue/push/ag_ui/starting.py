"""Sends each recorded run once, and listens until it pauses or ends."""

import uuid
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from django.contrib.auth import get_user_model
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.audit import thread_events
from reviewqueue.core.access import WORKER
from reviewqueue.core.secrets import target_of
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import release_connection
from reviewqueue.lib.errors import Refused
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Inbox, StartedRun
from reviewqueue.push.ag_ui import pauses, runs
from reviewqueue.sources.ag_ui import endpoint
from reviewqueue.sources.ag_ui.pause import Pause, run_input
from reviewqueue.sources.base import Rejected, SourceError, Unavailable

Status = StartedRun.Status

AT_ONCE = 8  # For each inbox, across all workers.
SILENCE = timedelta(seconds=30)

ABANDONED = "The worker stopped while it listened to this run. The run may have continued."
_EVENTS = {Status.NOT_SENT: thread_events.NOT_DONE, Status.UNKNOWN: thread_events.UNKNOWN}


def claim_waiting() -> Iterator[StartedRun]:
    """Each is marked as running, and so is never sent again."""
    now = timezone.now()
    running = StartedRun.objects.filter(status=Status.RUNNING)
    for run in running.filter(heard_at__lt=now - SILENCE):
        _settle(run, Status.UNKNOWN, ABANDONED)
    waiting = StartedRun.objects.filter(
        status=Status.WAITING, inbox__paused=False, inbox__removed_at=None
    )
    for inbox in Inbox.objects.filter(pk__in=list(waiting.values_list("inbox_id", flat=True))):
        room = max(0, AT_ONCE - running.filter(inbox=inbox).count())
        for run in waiting.filter(inbox=inbox).order_by("pk")[:room]:
            unclaimed = StartedRun.objects.filter(pk=run.pk, status=Status.WAITING)
            if unclaimed.update(status=Status.RUNNING, heard_at=timezone.now()):
                yield run


def note_listening(run: StartedRun) -> None:
    StartedRun.objects.filter(pk=run.pk, status=Status.RUNNING).update(heard_at=timezone.now())


def send(run: StartedRun) -> None:
    try:
        request = _with_message_ids(run_input(run.thread_key, run.request.read()["input"]))
        target = target_of(run.inbox)
        release_connection()
        ending = endpoint.run(target, request, lambda: None)
    except (Unavailable, Rejected) as error:
        return _settle(run, Status.NOT_SENT, str(error))
    except SourceError as error:
        return _settle(run, Status.UNKNOWN, str(error))
    if ending.pause:
        return _ask(run, ending.pause, str(request["runId"]))
    _settle(run, Status.FAILED if ending.error else Status.FINISHED, ending.error)


def _ask(run: StartedRun, pause: Pause, name: str) -> None:
    """The questions are those of whoever started the run."""
    starter = get_user_model().objects.filter(username=run.actor).first()
    asker = replace(WORKER, user_id=starter.pk if starter else None)
    try:
        with write_transaction():
            pauses.ask(asker, run.inbox, run.thread_key, pause.posed(name))
            _settle(run, Status.PAUSED)
    except Refused as error:
        _settle(run, Status.FAILED, f"The run paused, but its question was not kept. {error}")


@write_transaction()
def _settle(run: StartedRun, status: StartedRun.Status, cause: str = "") -> None:
    """A worker that was taken for dead may still say how the run ended."""
    unsettled = [Status.RUNNING] if status == Status.UNKNOWN else [Status.RUNNING, Status.UNKNOWN]
    row = StartedRun.objects.filter(pk=run.pk)
    if row.filter(status__in=unsettled).update(status=status):
        outcome = audit.keep({"cause": cause}) if cause else None
        row.update(outcome=outcome)
        kind = _EVENTS.get(status, thread_events.DONE)
        audit.record(
            kind, WORKER, inbox=run.inbox, item=None, content=outcome, **runs.facts_of(run)
        )


def _with_message_ids(request: JsonObject) -> JsonObject:
    """The protocol requires them, and nobody wants to make them up."""
    messages = request["messages"] if isinstance(request["messages"], list) else []
    named = [{"id": str(uuid.uuid4()), **each} for each in messages if isinstance(each, dict)]
    return request | {"messages": list(named)}
