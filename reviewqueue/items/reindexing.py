"""Chooses afresh the searchable words of items that an earlier release stored."""

from reviewqueue.core.locks import lock_thread
from reviewqueue.core.masks import masks_of
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db.pacing import paced
from reviewqueue.items import decided_text, search
from reviewqueue.items.content import shown_question
from reviewqueue.models import Item, OutdatedWords

AT_ONCE, SECONDS_AT_ONCE = 5000, 2.0


def catch_up() -> None:
    """A periodic task. The newest come first."""
    waiting = OutdatedWords.objects.order_by("-pk").values_list("pk", "item__thread")
    for item_id, thread_id in paced(list(waiting[:AT_ONCE]), SECONDS_AT_ONCE):
        with write_transaction():
            lock_thread(thread_id)
            item = Item.objects.select_related("inbox", "thread", "content").get(pk=item_id)
            if not item.erased_at:
                key = masks_of(item).cover(item.thread.key)
                search.Entry.of(shown_question(item), key).save(item, is_new=False)
                decided_text.refresh(item)
            OutdatedWords.objects.filter(pk=item_id).delete()
