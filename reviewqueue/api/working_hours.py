from typing import Any

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import Field

from reviewqueue.api.callers import as_admin, auditor_or_admin
from reviewqueue.api.etags import WRITE_ERRORS, etag
from reviewqueue.api.shapes import ERRORS, Body, Error
from reviewqueue.core import access
from reviewqueue.inboxes import versions
from reviewqueue.lib.errors import NotFound
from reviewqueue.policies import working_hours
from reviewqueue.policies.schedule import schedule_of

router = Router(tags=["Policies"])
PATH = "/inboxes/{slug}/working-hours"


class WorkingHours(Body):
    time_zone: str = Field(description="Such as Europe/Berlin.")
    week: dict[str, list[str]] = Field(description='Such as {"monday": ["09:00-17:00"]}.')
    holidays: list[str] = Field([], description="Dates, such as 2030-12-25.")


@router.get(PATH, response={200: WorkingHours, ERRORS: Error})
@etag(versions.working_hours)
def get_working_hours(request: HttpRequest, slug: str) -> Any:
    inbox = access.find_inbox(auditor_or_admin(request, "an inbox's settings"), slug)
    if (schedule := schedule_of(inbox.pk)) is None:
        raise NotFound(f"The inbox “{inbox.name}” has no working hours.")
    return schedule.to_json()


@router.put(PATH, response={200: WorkingHours, WRITE_ERRORS: Error})
@etag(versions.working_hours)
def set_working_hours(request: HttpRequest, slug: str, body: WorkingHours) -> Any:
    """The deadlines of open items are counted again."""
    return working_hours.save(*as_admin(request, slug), body.model_dump()).to_json()


@router.delete(PATH, response={204: None, WRITE_ERRORS: Error})
@etag(versions.working_hours)
def remove_working_hours(request: HttpRequest, slug: str) -> Any:
    """Deadlines then count every hour."""
    working_hours.remove(*as_admin(request, slug))
    return Status(204, None)
