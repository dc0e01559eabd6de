from typing import Any
from uuid import UUID

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field

from reviewqueue.api.shapes import ERRORS, Body, Error, actor_of
from reviewqueue.models import Inbox, StartedRun
from reviewqueue.push.ag_ui import runs

router = Router(tags=["AG-UI"])


class RunIn(Body):
    thread_id: str | None = Field(None, description="A new UUID. Give one to retry safely.")
    messages: list[dict[str, Any]] = Field([], description="AG-UI messages. Each is given an id.")
    state: Any = None
    forwarded_props: Any = None


class RunOut(BaseModel):
    thread_id: str
    # Not its enum, which shares a name with an item's in the OpenAPI document.
    status: str = Field(json_schema_extra={"enum": [*StartedRun.Status.values]})
    note: str


@router.post("/inboxes/{slug}/runs", response={frozenset({200, 202}): RunOut, ERRORS: Error})
def start_run(request: HttpRequest, slug: str, body: RunIn) -> Any:
    """A worker sends it once. The same thread_id and input give the same run."""
    actor = actor_of(request)
    inbox = runs.find_endpoint(actor, slug)
    given: Any = {
        "messages": body.messages,
        "state": body.state,
        "forwardedProps": body.forwarded_props,
    }
    run, is_new = runs.start(actor, inbox, body.thread_id, given)
    return Status(202 if is_new else 200, _described(run, inbox))


@router.get("/inboxes/{slug}/runs/{uuid:thread_id}", response={200: RunOut, ERRORS: Error})
def get_run(request: HttpRequest, slug: str, thread_id: UUID) -> Any:
    """How the thread's first run ended. For later runs, see the thread's items."""
    actor = actor_of(request)
    inbox = runs.find_endpoint(actor, slug)
    return _described(runs.find(actor, inbox, thread_id), inbox)


def _described(run: StartedRun, inbox: Inbox) -> dict[str, str]:
    return {"thread_id": run.thread_key, "status": run.status, "note": runs.note_of(run, inbox)}
