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
    total: int = Field(description="The items that it has to reach.")
    left: int
    failed: int = Field(description="Of those that are left. They are tried again each minute.")


class ChangesOut(BaseModel):
    changes: list[ChangeOut]
    worker_running: bool = Field(description="Without a worker, what is left waits.")


@router.get("/changes", response={200: ChangesOut, ERRORS: Error})
def list_changes(request: HttpRequest) -> Any:
    """Changes of settings that have not reached all their items yet, in removed inboxes too."""
    return described(actor_of(request))


def described(actor: Actor) -> dict[str, Any]:
    changes = [vars(each) | {"inbox": each.inbox.slug} for each in progress.seen_by(actor)]
    return {"changes": changes, "worker_running": bool(health.live_workers())}
