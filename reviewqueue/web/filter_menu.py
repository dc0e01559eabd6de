"""What the queue's filter menu offers."""

from reviewqueue.db.expressions import among
from reviewqueue.items import badges
from reviewqueue.models import Item
from reviewqueue.queue.listing import Selection
from reviewqueue.web import queries
from reviewqueue.web.page_context import PageContext
from reviewqueue.web.queue_params import AGES, ORDERS, SIZES


def filter_options(page_context: PageContext) -> dict[str, object]:
    """Suggestions come from the first open items, so that they cost the same at any size."""
    inbox_ids = tuple(inbox.pk for inbox in page_context.params.inboxes(page_context.inboxes))
    first = Selection(inbox_ids, (Item.Status.OPEN,)).page(200).ids
    names = _graphs_and_actions(first)
    return {
        "graphs": sorted({graph for graph, _ in names if graph}),
        "actions": sorted({action for _, action in names if action})[:100],
        "assignees": queries.assignees(inbox_ids),
        "ages": [(key, words) for key, (words, _) in AGES.items()],
        "orders": ORDERS.items(),
        "sizes": SIZES,
        "badge_filters": badges.filters(first, page_context.params.badge),
    }


def _graphs_and_actions(ids: tuple[int, ...]) -> list[tuple[str, str | None]]:
    items = Item.objects.filter(pk__in=among(ids))
    return list(items.values_list("thread__graph", "actions__name").distinct())
