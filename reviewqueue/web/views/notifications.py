"""An inbox's channels: where it tells people about items."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.views.decorators.debug import sensitive_post_parameters

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.inboxes import consequences, versions
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Inbox
from reviewqueue.notifications import by_apprise, channels
from reviewqueue.notifications.failures import NotSent
from reviewqueue.web.channel_form import ChannelForm
from reviewqueue.web.confirmation import Removal, confirm_removal
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page
from reviewqueue.web.resubmission import shown_once


@allow(Who.ADMINS)
def index(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    return _index(request, actor, access.find_inbox(actor, slug))


@sensitive_post_parameters()
@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.channel)
def edit(
    request: HttpRequest, actor: Actor, slug: str, channel_id: int | None = None
) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    channel = None if channel_id is None else channels.find(inbox, channel_id)
    form = ChannelForm(request.POST if request.method == "POST" else None, inbox, channel)
    if form.is_valid():
        try:
            if channel:
                saved, secret = channels.change(actor, inbox, channel.pk, form.settings()), ""
            else:
                saved, secret = channels.add(
                    actor, inbox, form.cleaned_data["kind"], form.settings()
                )
        except Invalid as refusal:
            form.add_error(refusal.field, str(refusal))
        else:
            if secret:  # In this response alone: a redirect would have to store it on the way.
                return shown_once(
                    _index(request, actor, inbox, added=saved, secret=secret),
                    f"The signing secret of {saved.name}",
                    "remove the channel and add it again",
                    reverse("notifications", args=[slug]),
                )
            messages.success(request, f"Saved {saved.name}. Send a test to check it.")
            return go_to(request, reverse("notifications", args=[slug]))
    context: dict[str, object] = {
        "inbox": inbox,
        "channel": channel,
        "form": form,
        "url_dropped": bool(request.POST.get("url")) and "url" not in form.errors,
        "missing": "" if by_apprise.is_installed() else by_apprise.MISSING,
    }
    status = 422 if form.errors else 200
    return render_page(request, actor, "inboxes", "notifications/edit.html", context, status)


@allow(Who.ADMINS, "POST")
def send_test(request: HttpRequest, actor: Actor, slug: str, channel_id: int) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    channel = channels.find(inbox, channel_id)
    try:
        channels.send_test(actor, channel)
    except NotSent as failure:
        return _index(request, actor, inbox, tested=channel, problem=str(failure))
    messages.success(request, f"Sent a test to {channel.name}.")
    return go_to(request, reverse("notifications", args=[slug]))


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.channel)
def remove(request: HttpRequest, actor: Actor, slug: str, channel_id: int) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    channel = channels.find(inbox, channel_id)
    removal = Removal(
        "channel",
        channel.name,
        lambda: consequences.of_channel(channel),
        cancel_url=reverse("edit_channel", args=[slug, channel_id]),
        done=f"Removed {channel.name}.",
        done_url=reverse("notifications", args=[slug]),
    )
    return confirm_removal(
        request, actor, removal, lambda: channels.remove(actor, inbox, channel_id)
    )


def _index(request: HttpRequest, actor: Actor, inbox: Inbox, **outcome: object) -> HttpResponse:
    context = {
        "inbox": inbox,
        "channels": channels.of(inbox).select_related("assignee", "group", "message"),
        "has_links": bool(settings.PUBLIC_URL),
        "missing": "" if by_apprise.is_installed() else by_apprise.MISSING,
    }
    return render_page(request, actor, "inboxes", "notifications/index.html", context | outcome)


_CHANNELS = "inboxes/<slug:slug>/notifications/"
urlpatterns = [
    path(_CHANNELS, index, name="notifications"),
    path(f"{_CHANNELS}new/", edit, name="add_channel"),
    path(f"{_CHANNELS}<id:channel_id>/", edit, name="edit_channel"),
    path(f"{_CHANNELS}<id:channel_id>/test/", send_test, name="test_channel"),
    path(f"{_CHANNELS}<id:channel_id>/remove/", remove, name="remove_channel"),
]
