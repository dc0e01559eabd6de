import uuid
from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field

from reviewqueue.api.shapes import ERRORS, Body, Error, actor_of
from reviewqueue.audit import thread_events
from reviewqueue.core import access
from reviewqueue.core.masks import masks_for
from reviewqueue.sources.base import SourceError
from reviewqueue.threads import commands
from reviewqueue.threads.plans import ThreadCommand

router = Router(tags=["Threads"])

_FAILURES = {
    thread_events.NOT_DONE: ("not_sent", "The message was not sent."),
    thread_events.UNKNOWN: ("unknown", "It is not known whether the message arrived."),
}


class MessageIn(Body):
    text: str
    id: Annotated[uuid.UUID, Field(strict=False)] | None = Field(
        None, description="A new UUID. Give one to retry safely."
    )


class MessageOut(BaseModel):
    id: str
    status: Literal["sent", "not_sent", "unknown"]
    detail: str


@router.post(
    "/inboxes/{slug}/threads/{path:key}/messages",
    response={frozenset({202, 502}): MessageOut, ERRORS: Error},
)
def send_message(request: HttpRequest, slug: str, key: str, body: MessageIn) -> Any:
    """Sends it to an agent that has finished its turn. A repeated id gives the first outcome."""
    actor, change = actor_of(request), str(body.id or uuid.uuid4())
    inbox = access.find_inbox(actor, slug)
    command = ThreadCommand(thread_events.MESSAGE, key, change, typed=body.text)
    try:
        outcome = commands.carry_out_unseen(actor, inbox, command)
    except SourceError as error:
        outcome = commands.Outcome(thread_events.NOT_DONE, str(error))
    if outcome.kind == thread_events.DONE:
        return Status(
            202, {"id": change, "status": "sent", "detail": "The deployment accepted it."}
        )
    status, said = _FAILURES[outcome.kind]
    cause = masks_for(inbox).cover_again(outcome.cause)
    return Status(502, {"id": change, "status": status, "detail": f"{said} {cause}"})
