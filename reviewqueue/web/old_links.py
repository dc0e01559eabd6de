"""Agent Inbox's links, which people have in bookmarks, chat and email."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from reviewqueue.core.access import Actor, visible_inboxes
from reviewqueue.models import Inbox, Item
from reviewqueue.web.guard import go_to
from reviewqueue.web.page_context import render_page

_THREAD_LISTS = ("idle", "busy", "error", "all")


def follow(request: HttpRequest, actor: Actor) -> HttpResponse | None:
    """None when the request is not such a link."""
    old_id = request.GET.get("agent_inbox")
    if old_id is None:
        return None
    thread_key = request.GET.get("view_state_thread_id", "").strip()
    inbox = Inbox.objects.filter(old_ids__key=old_id.strip()).first()
    if inbox and (item := _item(actor, inbox, thread_key)):
        return go_to(request, reverse("item", args=[item.pk]))
    if inbox is None or not visible_inboxes(actor).filter(pk=inbox.pk, removed_at=None).exists():
        return render_page(request, actor, "", "inboxes/old_link.html", {"old_id": old_id}, 404)
    if thread_key:
        return go_to(request, reverse("thread", args=[inbox.slug, thread_key]))
    if (status := request.GET.get("inbox")) in _THREAD_LISTS:
        return go_to(request, f"{reverse('threads', args=[inbox.slug])}?status={status}")
    return go_to(request, f"{reverse('queue')}?{urlencode({'inbox': inbox.slug})}")


def _item(actor: Actor, inbox: Inbox, thread_key: str) -> Item | None:
    # By deployment, because a more specific inbox may own the thread here.
    items = Item.objects.filter(
        thread__deployment=inbox.deployment,
        thread__key=thread_key,
        inbox__in=visible_inboxes(actor),
    ).order_by("pk")
    return items.filter(status=Item.Status.OPEN).first() or items.last()
