from typing import Any, Literal

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field

from reviewqueue.api.callers import as_admin
from reviewqueue.api.etags import WRITE_ERRORS, etag
from reviewqueue.api.shapes import ERRORS, Body, Error
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.inboxes import versions
from reviewqueue.models import Channel
from reviewqueue.notifications import channels
from reviewqueue.notifications.failures import NotSent
from reviewqueue.notifications.outbox import FOR_INBOXES, USUAL

router = Router(tags=["Channels"])

ALL, ONE = "/inboxes/{slug}/channels", "/inboxes/{slug}/channels/{id:channel_id}"
_ONLY_FOR = "`everyone`, `user:NAME` or `group:NAME`. It is `nobody` once its group is removed."

ChannelKind = Literal[*Channel.Kind.values]  # type: ignore[valid-type]
_OCCASIONS = tuple(map(str, FOR_INBOXES))
Occasion = Literal[*_OCCASIONS]  # type: ignore[valid-type]


class ChannelIn(Body):
    name: str
    kind: ChannelKind = "apprise"
    url: str = Field(description="Never shown again.")
    occasions: list[Occasion] = list(map(str, USUAL))
    only_for: str = Field(channels.EVERYONE, description=_ONLY_FOR)


class ChannelChange(Body):
    name: str | None = None
    url: str = ""
    occasions: list[Occasion] | None = None
    only_for: str | None = Field(None, description=_ONLY_FOR)


class ChannelOut(BaseModel):
    id: int
    name: str
    kind: str
    scheme: str = Field(description="All that is shown of its URL.")
    occasions: list[str]
    only_for: str = Field(description=_ONLY_FOR)
    problem: str | None = Field(description="Why the last message was not sent.")


class NewChannelOut(ChannelOut):
    signing_secret: str | None = Field(description="Only for a webhook. It is never shown again.")


class ChannelsOut(BaseModel):
    channels: list[ChannelOut]


class SentOut(BaseModel):
    ok: bool
    detail: str


@router.get(ALL, response={200: ChannelsOut, ERRORS: Error})
@etag(versions.channels_of)
def list_channels(request: HttpRequest, slug: str) -> Any:
    stored = channels.of(as_admin(request, slug)[1]).select_related("assignee", "group")
    return {"channels": [_described(each) for each in stored]}


@router.post(ALL, response={201: NewChannelOut, WRITE_ERRORS: Error})
@etag(versions.channels_of)
def add_channel(request: HttpRequest, slug: str, body: ChannelIn) -> Any:
    actor, inbox = as_admin(request, slug)
    only_for = channels.find_only_for(body.only_for)
    given = channels.Settings(body.name, body.url, body.occasions, only_for)
    channel, secret = channels.add(actor, inbox, body.kind, given)
    return Status(201, _described(channel) | {"signing_secret": secret or None})


@router.patch(ONE, response={200: ChannelOut, WRITE_ERRORS: Error})
@etag(versions.channels_of)
def change_channel(request: HttpRequest, slug: str, channel_id: int, body: ChannelChange) -> Any:
    """What is left out stays as it is."""
    actor, inbox = as_admin(request, slug)
    with write_transaction():
        lock_configuration()  # Or what is left out could undo another admin's change.
        channel = channels.find(inbox, channel_id)
        new = _described(channel) | body.model_dump(exclude_none=True)
        only_for = channels.find_only_for(new["only_for"])
        given = channels.Settings(new["name"], body.url, new["occasions"], only_for)
        if body.url or channels.would_change(inbox, channel, given):
            channel = channels.change(actor, inbox, channel_id, given)
    return _described(channel)


@router.delete(ONE, response={204: None, WRITE_ERRORS: Error})
@etag(versions.channels_of)
def remove_channel(request: HttpRequest, slug: str, channel_id: int) -> Any:
    channels.remove(*as_admin(request, slug), channel_id)
    return Status(204, None)


@router.post(f"{ONE}/check", response={200: SentOut, ERRORS: Error})
def check_channel(request: HttpRequest, slug: str, channel_id: int) -> Any:
    """Sends it a test message."""
    actor, inbox = as_admin(request, slug)
    try:
        channels.send_test(actor, channels.find(inbox, channel_id))
    except NotSent as failure:
        return {"ok": False, "detail": str(failure)}
    return {"ok": True, "detail": "Sent."}


def _described(channel: Channel) -> dict[str, Any]:
    return {
        "id": channel.pk,
        "name": channel.name,
        "kind": channel.kind,
        "scheme": channel.scheme,
        "occasions": channel.occasions.split(),
        "only_for": channels.only_for_text(channel),
        "problem": channel.failure or None,
    }
