from dataclasses import asdict, replace
from typing import Any, Literal

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel, Field

from reviewqueue.api.callers import as_admin, auditor_or_admin
from reviewqueue.api.describing import ItemOut, described, item_reply
from reviewqueue.api.etags import WRITE_ERRORS, etag
from reviewqueue.api.shapes import ERRORS, Body, Error, actor_of
from reviewqueue.core import access
from reviewqueue.inboxes import versions
from reviewqueue.masking.detection import Pattern
from reviewqueue.privacy import erasure, revealing, settings

router = Router(tags=["Personal data"])


class NamedPattern(Body):
    name: str = Field(description="What its masks are called.")
    pattern: str = Field(description="A regular expression.")


class PersonalData(Body):
    mask: list[Literal["email", "phone", "card", "iban"]] = []
    patterns: list[NamedPattern] = []
    phone_country: str = Field("", description="Of phone numbers without a country code, as GB.")
    allow_reveal: bool = True
    retention_days: int | None = Field(None, description="Null keeps finished items for ever.")


class EraseIn(Body):
    thread: bool = Field(False, description="Erase every item of its thread.")


class ErasedOut(BaseModel):
    erased: list[int]


@router.get("/inboxes/{slug}/personal-data", response={200: PersonalData, ERRORS: Error})
@etag(versions.personal_data)
def get_personal_data(request: HttpRequest, slug: str) -> Any:
    actor = auditor_or_admin(request, "an inbox's settings")
    return _described(settings.of(access.find_inbox(actor, slug)))


@router.patch("/inboxes/{slug}/personal-data", response={200: PersonalData, WRITE_ERRORS: Error})
@etag(versions.personal_data)
def change_personal_data(request: HttpRequest, slug: str, body: PersonalData) -> Any:
    """What is left out stays as it is."""
    actor, inbox = as_admin(request, slug)
    changes = body.model_dump(exclude_unset=True)
    if "patterns" in changes:
        changes["patterns"] = tuple(Pattern(**each) for each in changes["patterns"])
    return _described(settings.save(actor, inbox, replace(settings.of(inbox), **changes)))


@router.post("/items/{id:item_id}/reveal", response={200: ItemOut, ERRORS: Error})
def reveal(request: HttpRequest, item_id: int) -> Any:
    """The item with its real values. It is recorded, and lasts for ten minutes."""
    actor = actor_of(request)
    return item_reply(described([revealing.reveal(actor, item_id)], actor)[0])


@router.post("/items/{id:item_id}/erase", response={200: ErasedOut, ERRORS: Error})
def erase(request: HttpRequest, item_id: int, body: EraseIn) -> Any:
    """Removes a finished item's contents for good."""
    return {"erased": erasure.erase(actor_of(request), item_id, whole_thread=body.thread)}


def _described(current: settings.Settings) -> dict[str, Any]:
    fields = asdict(current)
    return fields | {"mask": list(fields["mask"]), "patterns": list(fields["patterns"])}
