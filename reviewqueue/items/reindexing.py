"""Rewrites the headlines, views and searchable words of stored items.

It is for those that an earlier release stored, and those whose action has a new view.
"""

from django.utils import timezone

from reviewqueue.core.locks import lock_thread
from reviewqueue.core.masks import masks_of
from reviewqueue.core.transactions import write_transaction
from reviewqueue.items import decided_text, search
from reviewqueue.items.action_views import draw_views
from reviewqueue.items.content import loaded, shown_question
from reviewqueue.items.headlines import headline_of, summary_of
from reviewqueue.models import Item, ItemContent


def reindex(item_id: int) -> bool:
    """False if it changed meanwhile. Drawing can be slow, so it is done before taking the lock."""
    item = loaded(item_id)
    masks, question, settings = masks_of(item), shown_question(item), item.inbox.action_settings
    headline, views = headline_of(question, settings, masks), draw_views(question, settings)
    words = search.Entry.of(question, masks.cover(item.thread.key), headline)
    with write_transaction():
        lock_thread(item.thread_id)
        current = loaded(item_id)
        if _sources(current) != _sources(item):
            return False
        # One that waits to be masked again gets all of this then.
        if not current.erased_at and current.masked_with == masks.masking.key:
            still_shown = Item.objects.filter(pk=item_id).exclude(title=Item.BEING_MASKED)
            lines = {"asked_headline": headline, "summary": summary_of(question)}
            if still_shown.update(**lines, changed_at=timezone.now()):
                ItemContent.objects.filter(pk=item_id).update(views=views)
                words.save(current, is_new=False)
                decided_text.refresh(current)
    return True


def _sources(item: Item) -> tuple[str, ...]:
    return item.content.question, item.inbox.masking, item.inbox.action_views
