"""Draws the queue's panes. A page and an htmx swap are made of the same partials."""

from django.contrib.auth import get_user_model
from django.db.models import Q, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from reviewqueue.access import Actor, Role
from reviewqueue.listing import Page, cursor_at
from reviewqueue.models import Decision, Item
from reviewqueue.sync import passes
from reviewqueue.triage import handling
from reviewqueue.web.frame import Frame
from reviewqueue.web.guard import is_htmx
from reviewqueue.web.item_pane import ItemPane, state_of
from reviewqueue.web.place import AGES, ALL, ORDERS, SIZES, VIEWS, Place
from reviewqueue.web.team_pane import TeamPane
from reviewqueue.workflow import badges


def queue_context(frame: Frame) -> dict[str, object]:
    place = frame.place
    inboxes = place.inboxes(frame.inboxes)
    passes.watch([inbox.pk for inbox in inboxes])
    page = _page(
        frame, place, "handling__assignee", "handling__claimer", "handling__group", "oversight"
    )
    prefetch_related_objects(page.items, "badges")
    decides = frame.actor.role != Role.AUDITOR
    return {
        "frame": frame,
        "actor": frame.actor,
        "place": place,
        "view": VIEWS[place.view],
        "heading": "All inboxes" if place.inbox == ALL else inboxes[0].name,
        "troubles": [frame.troubles[inbox.pk] for inbox in inboxes if inbox.pk in frame.troubles],
        "rows": [(item, handling.of(item)) for item in page.items],
        "first_page": place.at().url if place.after else "",
        "next_page": place.at(after=page.next_cursor).url if page.next_cursor else "",
        "selectable": decides and place.is_of_open_items,
        "sendable_again": decides and place.view == "attention" and bool(page.items),
    }


def show(
    request: HttpRequest, frame: Frame, pane: ItemPane | None, status: int = 200
) -> HttpResponse:
    if pane and any(story.decision.unread_outcome for story in pane.stories):
        seen = Decision.objects.filter(item=pane.item, user_id=frame.actor.user_id or 0)
        seen.update(unread_outcome=False)
    context = queue_context(frame) | {"pane": pane, "open_id": pane.item.pk if pane else None}
    if is_htmx(request):
        return render(request, "queue/swap.html", context, status=status)
    return render(request, "queue/page.html", context | filter_options(frame), status=status)


def refresh(request: HttpRequest, frame: Frame, item: Item | None) -> HttpResponse:
    """The list and the counts, and word of any change to the item that is open."""
    context = queue_context(frame)
    if item:
        context |= {"open_id": item.pk, "team": TeamPane(frame.actor, item)}
        if request.GET.get("state", "") not in ("", state_of(item)):
            context["changed_item"] = item
    return render(request, "queue/refresh.html", context)


def move_on(frame: Frame, done: Item) -> HttpResponse:
    place = frame.place
    selection = place.selection(frame.inboxes, frame.actor.name)
    if not place.is_of_open_items:
        url = place.item_url(done)
    elif following := selection.next_open(done, frame.actor.user_id):
        # The list follows the reviewer on to the next page, and round to the first.
        pages = (place, place.at(), place.at(after=cursor_at(done)))
        url = next((p for p in pages if following in _page(frame, p).items), place).item_url(
            following
        )
    else:
        url = place.at().url
    return HttpResponse(status=303, headers={"Location": url})


def filter_options(frame: Frame) -> dict[str, object]:
    """Suggestions come from the latest items, so that they cost the same at any size."""
    inboxes = frame.place.inboxes(frame.inboxes)
    latest = Item.objects.filter(inbox__in=inboxes).order_by("-pk")[:500]
    names = list(latest.values_list("thread__graph", "actions__name"))
    people = Q(role=Role.ADMIN) | Q(memberships__inbox__in=inboxes, memberships__role="reviewer")
    assignees = get_user_model().objects.filter(people, is_active=True)
    return {
        "graphs": sorted({graph for graph, _ in names if graph}),
        "actions": sorted({action for _, action in names if action})[:100],
        "assignees": sorted(set(assignees.values_list("username", flat=True))),
        "ages": [(key, words) for key, (words, _) in AGES.items()],
        "orders": ORDERS.items(),
        "sizes": SIZES,
        "badge_filters": badges.filters(inboxes, frame.place.badge),
    }


def _page(frame: Frame, place: Place, *related: str) -> Page:
    selection = place.selection(frame.inboxes, frame.actor.name)
    return selection.page(place.page_size, place.after, *related)


def frame_for(request: HttpRequest, actor: Actor) -> Frame:
    frame = Frame(actor, Place.of(request))
    if not frame.place.inboxes(frame.inboxes):
        frame.place = frame.place.at(inbox=ALL, after=frame.place.after)
    return frame
