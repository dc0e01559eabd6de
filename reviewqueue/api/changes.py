from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel, Field

from reviewqueue.api.shapes import ERRORS, Error, actor_of
from reviewqueue.core.access import Actor
from reviewqueue.models import Change
from reviewqueue.queue import health, progress

router = Router(tags=["Inboxes"])


class ChangeOut(BaseModel):
    inbox: str
    kind: Change.Kind
    made_at: datetime
    total: int = Field(description="How many items the change applies to.")
    left: int
    failed: int = Field(
        description="How many of those left have failed. They are tried again each minute."
    )


class ChangesOut(BaseModel):
    changes: list[ChangeOut]
    worker_running: bool = Field(description="If false, the items that are left wait for a worker.")


@router.get("/changes", response={200: ChangesOut, ERRORS: Error})
def list_changes(request: HttpRequest) -> Any:
    """Changes of settings that have not reached all their items yet, in removed inboxes too."""
    return described(actor_of(request))


def described(actor: Actor) -> dict[str, Any]:
    changes = [vars(each) | {"inbox": each.inbox.slug} for each in progress.seen_by(actor)]
    return {"changes": changes, "worker_running": bool(health.live_workers())}
