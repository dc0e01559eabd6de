from typing import Any

from django.http import HttpRequest
from ninja import Router
from pydantic import Field

from reviewqueue.actions import VIEWS
from reviewqueue.actions.settings import ActionSetting
from reviewqueue.api.callers import as_admin, auditor_or_admin
from reviewqueue.api.etags import WRITE_ERRORS, etag
from reviewqueue.api.shapes import ERRORS, Body, Error
from reviewqueue.core import access
from reviewqueue.inboxes import action_views, versions
from reviewqueue.models import Inbox

router = Router(tags=["Actions"])

_ROLES = "; ".join(f"{v.id}: {', '.join(role.id for role in v.roles)}" for v in VIEWS.values())


class ActionView(Body):
    action: str = Field(description="The name of a part.")
    view: str = Field("", description=f"One of {', '.join(VIEWS)}. If empty, the inbox chooses.")
    arguments: dict[str, str] = Field(
        {}, description=f"The argument that fills each role. {_ROLES}."
    )
    headline: str = Field("", description="Such as `Refund {amount} to {customer.name}`.")


class ActionViews(Body):
    actions: list[ActionView] = Field(max_length=action_views.MOST_SETTINGS)


@router.get("/inboxes/{slug}/actions", response={200: ActionViews, ERRORS: Error})
@etag(versions.action_views)
def get_action_views(request: HttpRequest, slug: str) -> Any:
    """The views and headlines that admins have given to actions."""
    return _listed(access.find_inbox(auditor_or_admin(request, "an inbox's actions"), slug))


@router.put("/inboxes/{slug}/actions", response={200: ActionViews, WRITE_ERRORS: Error})
@etag(versions.action_views)
def replace_action_views(request: HttpRequest, slug: str, body: ActionViews) -> Any:
    """Replaces the whole list. Open items are redrawn, and keep their versions and approvals."""
    actor, inbox = as_admin(request, slug)
    action_views.replace_all(actor, inbox, [ActionSetting(**dict(each)) for each in body.actions])
    return _listed(inbox)


def _listed(inbox: Inbox) -> dict[str, object]:
    return {"actions": [each.to_json() for each in inbox.action_settings]}
