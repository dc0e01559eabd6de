"""The queue, and the parts of it that keep themselves up to date."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from reviewqueue import access
from reviewqueue.access import Actor
from reviewqueue.models import Item
from reviewqueue.web import panes
from reviewqueue.web.guard import Who, allow, is_htmx
from reviewqueue.web.place import ALL


@allow(Who.SIGNED_IN)
def queue(request: HttpRequest, actor: Actor) -> HttpResponse:
    frame = panes.frame_for(request, actor)
    asked_for = request.GET.get("inbox")
    last = request.session.get("inbox", ALL)
    if not asked_for and any(inbox.slug == last for inbox in frame.inboxes):
        return redirect(frame.place.at(inbox=last).url)
    if asked_for and asked_for != ALL:
        access.find_inbox(actor, asked_for)
    if asked_for and asked_for != last:
        request.session["inbox"] = asked_for
    response = panes.show(request, frame, None)
    if is_htmx(request):
        response["HX-Push-Url"] = request.get_full_path()
    return response


@allow(Who.SIGNED_IN)
def refresh(request: HttpRequest, actor: Actor) -> HttpResponse:
    """The list and the counts, and word of any change to the item that is open."""
    context = panes.queue_context(panes.frame_for(request, actor))
    open_id = request.GET.get("item", "")
    if open_id.isdecimal() and len(open_id) < 19:
        visible = Item.objects.filter(inbox__in=access.visible_inboxes(actor))
        item = visible.filter(pk=int(open_id)).first()
        context["open_id"] = int(open_id)
        if item and panes.state_of(item) != request.GET.get("state"):
            context["changed_item"] = item
    return render(request, "queue/refresh.html", context)
