"""Draws the queue's panes. A page and an htmx swap are made of the same partials."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from reviewqueue.core import access
from reviewqueue.core.access import Actor, Role
from reviewqueue.models import Decision, Item
from reviewqueue.queue import presence
from reviewqueue.queue.listing import Page, Position
from reviewqueue.sync import job as passes
from reviewqueue.web.filter_menu import filter_options
from reviewqueue.web.guard import is_htmx
from reviewqueue.web.item_pane import ItemPane, state_of
from reviewqueue.web.page_context import Frame
from reviewqueue.web.queue_params import ALL, VIEWS, Place
from reviewqueue.web.rows import rows_of
from reviewqueue.web.team_pane import TeamPane

LONGEST_AHEAD = 20_000  # Laying out more, unseen, would hold up the item that is being read.


def queue_context(frame: Frame, open_item: Item | None) -> dict[str, object]:
    place = frame.place
    inboxes = place.inboxes(frame.inboxes)
    passes.watch([inbox.pk for inbox in inboxes])
    page = _page(frame, place)
    decides = frame.actor.role != Role.AUDITOR
    selectable = decides and place.is_of_open_items
    open_id = open_item.pk if open_item else None
    return {
        "frame": frame,
        "actor": frame.actor,
        "place": place,
        "view": VIEWS[place.view],
        "heading": "All inboxes" if place.inbox == ALL else inboxes[0].name,
        "troubles": [frame.troubles[inbox.pk] for inbox in inboxes if inbox.pk in frame.troubles],
        "rows": rows_of(page.ids, frame.inboxes, place, open_id, selectable),
        "first_page": place.at().url if place.after else "",
        "next_page": place.at(after=page.next_cursor).url if page.next_cursor else "",
        "selectable": selectable,
        "sendable_again": decides and place.view == "attention" and bool(page.ids),
    }


def show(
    request: HttpRequest, frame: Frame, pane: ItemPane | None, status: int = 200
) -> HttpResponse:
    trigger = request.headers.get("HX-Trigger", "")
    # A pane also reloads by itself, in a tab that nobody may be looking at.
    has_news = pane is not None and trigger != "reload" and _take_news(frame, pane)
    context: dict[str, object] = {"pane": pane}
    item = pane.item if pane else None
    if not is_htmx(request):
        context |= queue_context(frame, item) | filter_options(frame)
        return render(request, "queue/page.html", context, status=status)
    # A click on a row, or a post of the item's own form, leaves the list as it is.
    from_row = trigger.startswith("row-")
    if pane and (from_row or request.method == "POST") and not has_news:
        context |= {"actor": frame.actor, "place": frame.place}
    else:
        context |= queue_context(frame, item)
    return render(request, "queue/swap.html", context, status=status)


def _take_news(frame: Frame, pane: ItemPane) -> bool:
    if not any(story.decision.unread_outcome for story in pane.stories):
        return False
    theirs = Decision.objects.filter(item=pane.item, user_id=frame.actor.user_id or 0)
    return bool(theirs.update(unread_outcome=False))


def refresh(request: HttpRequest, frame: Frame, item: Item | None) -> HttpResponse:
    """The list and the counts, and word of any change to the item that is open."""
    context = queue_context(frame, item)
    if item:
        context["team"] = TeamPane(frame.actor, item)
        if request.GET.get("state", "") not in ("", state_of(item)):
            context["changed_item"] = item
    return render(request, "queue/refresh.html", context)


def move_on(request: HttpRequest, frame: Frame, done: Item, *, gone: bool) -> HttpResponse:
    """To the next open item. `gone` when the one that is done has left the list."""
    here, actor = frame.place, frame.actor
    if not here.is_of_open_items:
        return _see_other(here.item_url(done.pk))
    following, is_listed = _following(frame, done)
    if following is None:
        return _see_other(here.at().url)
    if not is_listed:
        # The list follows the reviewer on to the next page, and round to the first.
        pages = (here.at(), here.at(after=Position.of(done).cursor))
        place = next((each for each in pages if following.id in _page(frame, each).ids), here)
        return _see_other(place.item_url(following.id))
    if not is_htmx(request):
        return _see_other(here.item_url(following.id))
    # The page's next refresh says where they are looking now, which mostly spares a commit here.
    if done.status == Item.Status.OPEN:
        presence.look_at(actor, None, only=True)
    response = show(request, frame, ItemPane(actor, access.find_item(actor, following.id)))
    response["HX-Push-Url"] = here.item_url(following.id)
    if gone:
        response["X-Row-Gone"] = done.pk
    return response


def ahead(request: HttpRequest, frame: Frame, item: Item) -> HttpResponse:
    """The pane that deciding this item would bring, for static/js/ahead.js. It changes nothing."""
    here, actor = frame.place, frame.actor
    following, is_listed = _following(frame, item) if here.is_of_open_items else (None, False)
    found = access.find_item(actor, following.id) if following and is_listed else None
    if found is None or len(found.content.question) > LONGEST_AHEAD:
        return HttpResponse(status=204)
    context = {"pane": ItemPane(actor, found), "actor": actor, "place": here}
    return render(request, "item/pane.html", context)


def _following(frame: Frame, item: Item) -> tuple[Position | None, bool]:
    """The next open item, and whether it is on the page of the list that is shown."""
    here, actor = frame.place, frame.actor
    shown = _page(frame, here)
    following = here.selection(frame.inboxes, actor.name).next_open(item, actor.user_id, shown)
    return following, following in shown.positions


def _see_other(url: str) -> HttpResponse:
    return HttpResponse(status=303, headers={"Location": url})


def _page(frame: Frame, place: Place) -> Page:
    selection = place.selection(frame.inboxes, frame.actor.name)
    return selection.page(place.page_size, place.after)


def frame_for(request: HttpRequest, actor: Actor) -> Frame:
    frame = Frame(actor, Place.of(request))
    if not frame.place.inboxes(frame.inboxes):
        frame.place = frame.place.at(inbox=ALL, after=frame.place.after)
    return frame
