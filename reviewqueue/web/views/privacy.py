"""An inbox's settings for personal data, and revealing or erasing an item."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.display.text import counted
from reviewqueue.inboxes import versions
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.privacy import erasure, revealing, settings
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to, see_other
from reviewqueue.web.page_context import render_page
from reviewqueue.web.privacy_form import PrivacyForm
from reviewqueue.web.queue_params import QueueParams


@allow(Who.AUDITORS, "GET", "POST")
@versioned(versions.personal_data)
def index(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    posted = request.POST if request.method == "POST" else None
    if posted is not None:
        access.require_admin(actor)
    form = PrivacyForm(posted, settings.of(inbox), editable=actor.is_admin)
    if form.is_valid():
        try:
            settings.save(actor, inbox, form.settings())
        except Invalid as refusal:
            form.add_error(refusal.field, str(refusal))
        else:
            messages.success(request, "Saved.")
            return go_to(request, reverse("personal_data", args=[slug]))
    context = {"inbox": inbox, "form": form}
    status = 422 if form.errors else 200
    return render_page(request, actor, "inboxes", "privacy/settings.html", context, status)


@allow(Who.SIGNED_IN, "GET", "POST")
def reveal(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    """The page is for a browser without JavaScript, which opens it in a new tab."""
    if request.method == "POST":
        item = revealing.reveal(actor, item_id)
        return see_other(QueueParams.of(request).item_url(item.pk))
    item = access.find_item(actor, item_id)
    revealing.require_right(actor, item.inbox)
    return render_page(request, actor, "queue", "privacy/reveal.html", {"item": item})


@allow(Who.ADMINS, "GET", "POST")
def erase(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    item, refusal = access.find_item(actor, item_id), ""
    if request.method == "POST":
        try:
            erased = erasure.erase(actor, item_id, whole_thread="thread" in request.POST)
        except Conflict as conflict:
            refusal = str(conflict)
        else:
            messages.success(request, f"Erased {counted(len(erased), 'item')}.")
            return go_to(request, reverse("item", args=[item_id]))
    thread = erasure.covered(item, whole_thread=True)
    context = {
        "item": item,
        "thread": thread,
        "refusal": refusal,
        "item_obstacle": erasure.why_not([item]),
        "thread_obstacle": erasure.why_not(thread),
    }
    return render_page(
        request, actor, "queue", "privacy/erase.html", context, 409 if refusal else 200
    )


urlpatterns = [
    path("inboxes/<slug:slug>/personal-data/", index, name="personal_data"),
    path("items/<id:item_id>/reveal/", reveal, name="reveal"),
    path("items/<id:item_id>/erase/", erase, name="erase"),
]
