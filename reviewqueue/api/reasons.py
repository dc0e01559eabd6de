from dataclasses import asdict
from typing import Any

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel

from reviewqueue.api.callers import as_admin
from reviewqueue.api.etags import WRITE_ERRORS, etag
from reviewqueue.api.shapes import ERRORS, Body, Error, actor_of
from reviewqueue.core import access
from reviewqueue.decisions.reasons import Reasons
from reviewqueue.inboxes import reasons, versions

router = Router(tags=["Examples"])


class ReasonsChange(Body):
    refusing: list[str] = []
    editing: list[str] = []


class ReasonsOut(BaseModel):
    refusing: list[str]
    editing: list[str]


@router.get("/inboxes/{slug}/reasons", response={200: ReasonsOut, ERRORS: Error})
@etag(versions.reasons)
def get_reasons(request: HttpRequest, slug: str) -> Any:
    """What a decision's `reason_label` can be."""
    return asdict(Reasons.of(access.find_inbox(actor_of(request), slug)))


@router.patch("/inboxes/{slug}/reasons", response={200: ReasonsOut, WRITE_ERRORS: Error})
@etag(versions.reasons)
def change_reasons(request: HttpRequest, slug: str, body: ReasonsChange) -> Any:
    """What is left out stays as it is. A list that is given replaces the whole list."""
    return asdict(reasons.save(*as_admin(request, slug), body.model_dump(exclude_unset=True)))
