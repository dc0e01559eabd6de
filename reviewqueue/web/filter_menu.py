"""What the queue's filter menu offers."""

from reviewqueue.db.expressions import among
from reviewqueue.items import badges
from reviewqueue.models import Item
from reviewqueue.queue.listing import Selection
from reviewqueue.web import queries
from reviewqueue.web.page_context import PageContext
from reviewqueue.web.queue_params import AGES, ORDERS, SIZES

MOST_SUGGESTIONS = 1000


def filter_options(page_context: PageContext) -> dict[str, object]:
    """Badges come from the first open items, so that a page costs the same at any size."""
    inbox_ids = tuple(inbox.pk for inbox in page_context.params.inboxes(page_context.inboxes))
    first = (
        Selection(inbox_ids, (Item.Status.OPEN,)).page(200).ids if page_context.has_badges else ()
    )
    return {
        "assignees": queries.assignees(inbox_ids),
        "ages": [(key, words) for key, (words, _) in AGES.items()],
        "orders": ORDERS.items(),
        "sizes": SIZES,
        "badge_filters": badges.filters(first, page_context.params.badge),
    }


def suggestions(page_context: PageContext) -> dict[str, object]:
    """From every item of the view, so they are fetched only when the menu is opened."""
    selection = page_context.params.selection(page_context.inboxes, page_context.actor.name)
    items = Item.objects.filter(inbox__in=among(selection.inbox_ids), status__in=selection.statuses)
    return {
        name: items.filter(**{f"{field}__gt": ""})
        .order_by(field)
        .values_list(field, flat=True)
        .distinct()[:MOST_SUGGESTIONS]
        for name, field in (("graphs", "thread__graph"), ("actions", "actions__name"))
    }
