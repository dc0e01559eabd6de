"""Writes afresh the headlines, views and searchable words of stored items, and open ones' forms.

It is for those that an earlier release stored, and those whose action has a new view.
"""

from collections.abc import Collection

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue.core.locks import lock_thread
from reviewqueue.core.masks import masks_of
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db.pacing import paced
from reviewqueue.items import decided_text, search
from reviewqueue.items.action_views import draw_views
from reviewqueue.items.content import refresh_item, shown_question
from reviewqueue.items.headlines import headline_of, summary_of
from reviewqueue.items.remasking import BEING_MASKED
from reviewqueue.models import Inbox, Item, ItemContent, OutdatedWords

AT_ONCE, SECONDS_AT_ONCE, SECONDS_IN_A_REQUEST = 5000, 2.0, 0.5

# The update locks a row that is there already, so no worker can take it off before this commits.
_OUTDATE = """
    INSERT INTO reviewqueue_outdatedwords (item_id)
    SELECT item.id FROM reviewqueue_item item
    JOIN reviewqueue_namedaction named ON named.item_id = item.id
    WHERE item.inbox_id = %s AND named.name = %s
        AND item.status IN ('open', 'decided', 'failed', 'unknown')
    ON CONFLICT (item_id) DO UPDATE SET item_id = excluded.item_id
"""


def outdate(inbox: Inbox, actions: Collection[str]) -> None:
    """In the transaction that changes their views. Finished items keep their headlines."""
    with connection.cursor() as cursor:
        cursor.executemany(_OUTDATE, [(inbox.pk, action) for action in actions])


def catch_up() -> None:
    """A periodic task: open items in the queue's order, then the newest."""
    _work_on(OutdatedWords.objects.all(), SECONDS_AT_ONCE)


def begin_with(inbox: Inbox) -> None:
    """The top of its queue. A worker takes the rest."""
    _work_on(OutdatedWords.objects.filter(item__inbox=inbox), SECONDS_IN_A_REQUEST)


def _work_on(outdated: QuerySet[OutdatedWords], seconds: float) -> None:
    every = outdated.values_list("pk", flat=True)
    first = every.filter(item__status=Item.Status.OPEN).order_by(
        "-item__priority", "item__asked_at"
    )
    ids = [*first[:AT_ONCE], *every.order_by("-pk")[:AT_ONCE]]
    for item_id in paced(dict.fromkeys(ids), seconds):
        _refresh(item_id)


def _refresh(item_id: int) -> None:
    """Drawing a view can be slow, so it is done before the lock is taken."""
    item = _loaded(item_id)
    if item.status == Item.Status.OPEN and item.masked_with == masks_of(item).masking.key:
        refresh_item(item_id, item.thread_id)
        item = _loaded(item_id)
    masks, question, settings = masks_of(item), shown_question(item), item.inbox.action_settings
    headline, views = headline_of(question, settings, masks), draw_views(question, settings)
    words = search.Entry.of(question, masks.cover(item.thread.key), headline)
    with write_transaction():
        lock_thread(item.thread_id)
        taken, _ = OutdatedWords.objects.filter(pk=item_id).delete()
        current = _loaded(item_id)
        if _sources(current) != _sources(item):
            OutdatedWords.objects.create(item=item)  # For the next round.
        # One that waits to be masked again gets all of this then.
        elif taken and not current.erased_at and current.masked_with == masks.masking.key:
            still_shown = Item.objects.filter(pk=item_id).exclude(title=BEING_MASKED)
            lines = {"asked_headline": headline, "summary": summary_of(question)}
            if still_shown.update(**lines, changed_at=timezone.now()):
                ItemContent.objects.filter(pk=item_id).update(views=views)
                words.save(current, is_new=False)
                decided_text.refresh(current)


def _loaded(item_id: int) -> Item:
    return Item.objects.select_related("inbox", "thread", "content").get(pk=item_id)


def _sources(item: Item) -> tuple[str, ...]:
    return item.content.question, item.inbox.masking, item.inbox.action_views
