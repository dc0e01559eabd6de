"""Draws the queue's panes. A page and an htmx swap are made of the same partials."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from reviewqueue.core.access import Actor, ItemAccess, Role
from reviewqueue.models import Decision, Inbox, Item
from reviewqueue.policies.context import ItemContext
from reviewqueue.queue import presence
from reviewqueue.queue.listing import Page
from reviewqueue.queue.positions import Position
from reviewqueue.sync.job import needs_watching, watch
from reviewqueue.web import images
from reviewqueue.web.filter_menu import filter_options
from reviewqueue.web.guard import go_to, is_htmx, see_other
from reviewqueue.web.item_pane import ItemPane, state_of
from reviewqueue.web.page_context import PageContext
from reviewqueue.web.queue_params import ALL, VIEWS, QueueParams
from reviewqueue.web.rows import rows_of
from reviewqueue.web.team_pane import TeamPane


def keep_watching(page_context: PageContext) -> None:
    inboxes = page_context.params.inboxes(page_context.inboxes)
    watch([inbox.pk for inbox in inboxes if needs_watching(inbox)])


def queue_context(page_context: PageContext, open_item: Item | None) -> dict[str, object]:
    params = page_context.params
    inboxes = params.inboxes(page_context.inboxes)
    keep_watching(page_context)
    page = _page(page_context, params)
    decides = page_context.actor.role != Role.AUDITOR
    selectable = decides and params.is_of_open_items
    open_id = open_item.pk if open_item else None
    troubles = [each for inbox in inboxes if (each := page_context.troubles.get(inbox.pk))]
    return {
        "page_context": page_context,
        "actor": page_context.actor,
        "params": params,
        "view": VIEWS[params.view],
        "heading": "All inboxes" if params.inbox == ALL else inboxes[0].name,
        "troubles": troubles,
        "any_blocked": any(trouble.blocked for trouble in troubles),
        "rows": rows_of(page.ids, page_context, open_id, selectable),
        "first_page": params.at().url if params.after else "",
        "next_page": params.at(after=page.next_cursor).url if page.next_cursor else "",
        "selectable": selectable,
        "sendable_again": decides and params.view == "attention" and bool(page.ids),
    }


def show(
    request: HttpRequest, page_context: PageContext, pane: ItemPane | None, status: int = 200
) -> HttpResponse:
    in_view = [pane.item.inbox] if pane else page_context.params.inboxes(page_context.inboxes)
    inbox = in_view[0] if len(in_view) == 1 else None
    # A new page would lose a form that is being filled in, or the reason for a refusal.
    just_opened = pane and status == 200 and not (pane.posted or pane.refusal or pane.confirming)
    if pane and just_opened and not images.fits_the_page(request, pane.item.inbox):
        return go_to(request, page_context.params.item_url(pane.item.pk))
    response = _drawn(request, page_context, pane, inbox, status)
    if inbox:
        images.allow(request, response, inbox, pane.item if pane else None)
    return response


def _drawn(
    request: HttpRequest,
    page_context: PageContext,
    pane: ItemPane | None,
    inbox: Inbox | None,
    status: int,
) -> HttpResponse:
    trigger = request.headers.get("HX-Trigger", "")
    # A pane also reloads by itself, in a tab that nobody may be looking at.
    has_news = pane is not None and trigger != "reload" and _take_news(page_context, pane)
    context: dict[str, object] = {"pane": pane, "image_origins": inbox and inbox.image_origins}
    item = pane.item if pane else None
    if not is_htmx(request):
        context |= queue_context(page_context, item) | filter_options(page_context)
        return render(request, "queue/page.html", context, status=status)
    # A click on a row, or a post of the item's own form, leaves the list as it is.
    from_row = trigger.startswith("row-")
    if pane and (from_row or request.method == "POST") and not has_news:
        context |= {"actor": page_context.actor, "params": page_context.params}
    else:
        context |= queue_context(page_context, item)
    return render(request, "queue/swap.html", context, status=status)


def _take_news(page_context: PageContext, pane: ItemPane) -> bool:
    if not any(decision_view.decision.unread_outcome for decision_view in pane.decision_views):
        return False
    theirs = Decision.objects.filter(item=pane.item, user_id=page_context.actor.user_id or 0)
    return bool(theirs.update(unread_outcome=False))


def refresh(
    request: HttpRequest, page_context: PageContext, opened: ItemAccess | None
) -> HttpResponse:
    """The list and the counts, and word of any change to the item that is open."""
    context = queue_context(page_context, opened.item if opened else None)
    if opened:
        context["team"] = TeamPane(opened)
        if request.GET.get("state", "") not in ("", state_of(opened)):
            context["changed_item"] = opened.item
    return render(request, "queue/refresh.html", context)


def move_on(
    request: HttpRequest, page_context: PageContext, done: Item, *, gone: bool
) -> HttpResponse:
    """To the next open item. `gone` when the one that is done has left the list."""
    here, actor = page_context.params, page_context.actor
    if not here.is_of_open_items:
        return see_other(here.item_url(done.pk))
    shown = _page(page_context, here)
    following = here.selection(page_context.inboxes, actor.name).next_open(
        done, actor.user_id, shown
    )
    if following is None:
        return see_other(here.at().url)
    if following not in shown.positions:
        # The list follows the reviewer on to the next page, and round to the first.
        pages = (here.at(), here.at(after=Position.of(done).cursor))
        params = next(
            (each for each in pages if following.id in _page(page_context, each).ids), here
        )
        return see_other(params.item_url(following.id))
    if not is_htmx(request):
        return see_other(here.item_url(following.id))
    # The page's next refresh says where they are looking now, which mostly spares a commit here.
    if done.status == Item.Status.OPEN:
        presence.look_at(actor, None, only=True)
    response = show(request, page_context, ItemPane(ItemContext.load(actor, following.id)))
    response["HX-Push-Url"] = here.item_url(following.id)
    if gone:
        response["X-Row-Gone"] = done.pk
    return response


def _page(page_context: PageContext, params: QueueParams) -> Page:
    selection = params.selection(page_context.inboxes, page_context.actor.name)
    return selection.page(params.page_size, params.after)


def page_context_for(request: HttpRequest, actor: Actor) -> PageContext:
    page_context = PageContext(actor, QueueParams.of(request))
    if not page_context.params.inboxes(page_context.inboxes):
        page_context.params = page_context.params.at(inbox=ALL, after=page_context.params.after)
    return page_context
