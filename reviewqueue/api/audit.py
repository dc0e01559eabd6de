import json
from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel, Field

from reviewqueue.api.callers import auditor_or_admin
from reviewqueue.api.shapes import ERRORS, PAGE_SIZE, Error, Limit, id_in
from reviewqueue.audit.wording import EventView
from reviewqueue.models import AuditEvent

router = Router(tags=["History"])


class EventOut(BaseModel):
    sequence: int
    at: datetime
    kind: str
    actor: str
    via: str
    inbox: str | None
    item: int | None
    facts: Any
    content: Any = Field(
        description="What an agent or a person wrote, masked; null if none, or erased."
    )
    body: str = Field(description="The text that was hashed.")
    hash: str


class EventsOut(BaseModel):
    items: list[EventOut]
    next_cursor: str | None


@router.get("/audit", response={200: EventsOut, ERRORS: Error})
def list_events(
    request: HttpRequest,
    inbox: str = "",
    kind: str = "",
    limit: Limit = PAGE_SIZE,
    cursor: str = "",
) -> Any:
    """Oldest first."""
    auditor_or_admin(request, "the audit events")
    after = id_in(cursor)
    events = AuditEvent.objects.filter(pk__gt=after).select_related("inbox", "content")
    if inbox:
        events = events.filter(inbox__slug=inbox)
    if kind:
        events = events.filter(kind=kind)
    found = list(events.order_by("pk")[: limit + 1])
    return {
        "items": [_described(event) for event in found[:limit]],
        "next_cursor": str(found[limit - 1].pk) if len(found) > limit else None,
    }


def _described(event: AuditEvent) -> dict[str, Any]:
    body: dict[str, Any] = json.loads(event.body)
    return body | {
        "inbox": event.inbox.slug if event.inbox else None,
        "content": EventView(event).words or None,
        "body": event.body,
        "hash": event.hash,
    }
