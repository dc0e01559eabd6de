"""The queue, the parts of it that keep themselves up to date, and saved views of it."""

from contextlib import suppress

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from reviewqueue.core import access
from reviewqueue.core.access import Actor, ItemAccess
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.models import SavedView
from reviewqueue.queue import presence
from reviewqueue.web import filter_menu, old_links, panes
from reviewqueue.web.failures import failure
from reviewqueue.web.guard import Who, allow, go_to, is_htmx
from reviewqueue.web.numbers import number
from reviewqueue.web.queue_params import ALL


@allow(Who.SIGNED_IN)
def queue(request: HttpRequest, actor: Actor) -> HttpResponse:
    if elsewhere := old_links.follow(request, actor):
        return elsewhere
    page_context = panes.page_context_for(request, actor)
    asked_for = request.GET.get("inbox")
    last = request.session.get("inbox", ALL)
    if not asked_for and any(inbox.slug == last for inbox in page_context.inboxes):
        return redirect(page_context.params.at(inbox=last).url)
    if asked_for and asked_for != ALL:
        access.find_inbox(actor, asked_for)
    if asked_for and asked_for != last:
        request.session["inbox"] = asked_for
    presence.look_at(actor, None, only=True)
    response = panes.show(request, page_context, None)
    if is_htmx(request):
        response["HX-Push-Url"] = request.get_full_path()
    return response


@allow(Who.SIGNED_IN)
def refresh(request: HttpRequest, actor: Actor) -> HttpResponse:
    page_context = panes.page_context_for(request, actor)
    opened = None
    if open_id := number(request.GET.get("item", "")):
        with suppress(NotFound):
            opened = ItemAccess.load(actor, open_id, whole=False)
    if opened and "looking" in request.GET:
        presence.look_at(actor, opened.item, only=False)
    if "still_here" in request.GET:  # Its stream says when there is something to draw.
        panes.keep_watching(page_context)
        return HttpResponse(status=204)
    return panes.refresh(request, page_context, opened)


@allow(Who.SIGNED_IN)
def suggestions(request: HttpRequest, actor: Actor) -> HttpResponse:
    found = filter_menu.suggestions(panes.page_context_for(request, actor))
    return render(request, "queue/suggestions.html", found)


@allow(Who.SIGNED_IN, "POST")
def save_view(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Saved views are a person's own bookmarks, so auditors have them too."""
    params = panes.page_context_for(request, actor).params.at()
    theirs = SavedView.objects.filter(user_id=actor.user_id or 0)
    name = request.POST.get("name", "").strip()
    if "remove" in request.POST:
        theirs.filter(query=params.query).delete()
        messages.success(request, "Removed the view.")
    elif 0 < len(name) <= 60 and name.isprintable():
        with write_transaction():
            lock_configuration()
            if theirs.filter(name=name).exclude(query=params.query).exists():
                message = f"You have another view named “{name}”. Choose another name."
                return failure(request, Conflict.status, message)
            theirs.filter(query=params.query).delete()  # Saving it again renames it.
            theirs.create(user_id=actor.user_id or 0, name=name, query=params.query)
        messages.success(request, f"Saved the view “{name}”.")
    else:
        raise Invalid("Give the view a name of up to 60 characters.")
    return go_to(request, params.url)
