from datetime import datetime
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field

from reviewqueue.api.callers import auditor_or_admin
from reviewqueue.api.etags import WRITE_ERRORS, etag
from reviewqueue.api.shapes import ERRORS, Body, Error, actor_of
from reviewqueue.core import access
from reviewqueue.inboxes import versions
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.models import Absence
from reviewqueue.policies import absences, assigning

router = Router(tags=["Cover"])


class AbsenceIn(Body):
    delegate: str | None = Field(None, description="A user name.")
    starts_at: str | None = Field(None, description="ISO 8601, with its zone. Left out: now.")
    ends_at: str | None = Field(None, description="Left out: until it is removed.")


class AbsenceOut(BaseModel):
    user: str
    delegate: str | None
    starts_at: datetime
    ends_at: datetime | None
    warnings: list[str] = Field(description="Where the delegate cannot stand in.")


class AbsencesOut(BaseModel):
    absences: list[AbsenceOut]
    uncovered: list[int] = Field(description="Open items that no delegate could take.")


class ReassignIn(Body):
    items: list[Annotated[int, Field(ge=1, lt=10**18)]] = Field([], max_length=assigning.MOST)
    from_user: str = Field("", description="In place of `items`: all of this person's open items.")
    from_group: str = ""
    inbox: str = Field("", description="With `from_user` or `from_group`: only this inbox's.")
    to_user: str | None = Field(None, description="Empty text assigns them to nobody.")
    to_group: str | None = None


class SkippedOut(BaseModel):
    item: int
    cause: str


class ReassignedOut(BaseModel):
    reassigned: list[int]
    skipped: list[SkippedOut]


@router.get("/absences", response={200: AbsencesOut, ERRORS: Error})
def list_absences(request: HttpRequest) -> Any:
    """Current and planned absences."""
    auditor_or_admin(request, "who is away")
    return {
        "absences": [_absence(each) for each in absences.listed()],
        "uncovered": list(absences.uncovered().order_by("pk").values_list("pk", flat=True)),
    }


@router.get("/users/{username}/absence", response={200: AbsenceOut, ERRORS: Error})
@etag(versions.absence)
def get_absence(request: HttpRequest, username: str) -> Any:
    user = absences.find_person(actor_of(request), username, to_read=True)
    if (absence := absences.of(user)) is None:
        raise NotFound(f"{user.username} is not away.")
    return _absence(absence)


@router.put("/users/{username}/absence", response={200: AbsenceOut, WRITE_ERRORS: Error})
@etag(versions.absence)
def set_absence(request: HttpRequest, username: str, body: AbsenceIn) -> Any:
    """Sets your own absence. An admin can set anyone's. The delegate gains no rights."""
    given = body.model_dump(exclude_none=True)
    return _absence(absences.save(actor_of(request), username, **given))


@router.delete("/users/{username}/absence", response={204: None, WRITE_ERRORS: Error})
@etag(versions.absence)
def end_absence(request: HttpRequest, username: str) -> Any:
    """Their items that are still open return to them."""
    absences.remove(actor_of(request), username)
    return Status(204, None)


@router.post("/items/reassign", response={200: ReassignedOut, ERRORS: Error})
def reassign(request: HttpRequest, body: ReassignIn) -> Any:
    """An item that is closed, or that the new assignee may not decide, is skipped."""
    actor = actor_of(request)
    access.require_admin(actor)
    by_holder = bool(body.from_user or body.from_group)
    if by_holder == bool(body.items) or (body.inbox and not by_holder):
        raise Invalid("Give either items, or from_user or from_group with an optional inbox.")
    if body.to_user is None and body.to_group is None:
        raise Invalid('Give to_user or to_group. "to_user": "" assigns them to nobody.')
    items = dict.fromkeys(body.items, "")
    if by_holder:
        inbox = access.find_inbox(actor, body.inbox) if body.inbox else None
        held = assigning.held_by(body.from_user, body.from_group, inbox)
        items = {item.pk: assigning.holder(item) for item in held}
    result = assigning.reassign(actor, items, body.to_user or "", body.to_group or "")
    skipped = [{"item": pk, "cause": cause} for pk, cause in result.skipped.items()]
    return {"reassigned": result.done, "skipped": skipped}


def _absence(absence: Absence) -> dict[str, Any]:
    return absences.described(absence) | {"warnings": absences.gaps(absence)}
