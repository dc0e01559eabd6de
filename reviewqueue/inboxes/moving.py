"""Moves a thread's unfinished items to the inbox that it now belongs to."""

from django.utils import timezone

from reviewqueue import lifecycle, reading
from reviewqueue.models import Item, Thread
from reviewqueue.policies import waking
from reviewqueue.workflow import badges


def bring_items_along(thread: Thread) -> None:
    """And under that inbox's rules, policies and badges. The thread must be locked."""
    for item in lifecycle.unfinished_items((thread.pk,)):
        if item.inbox_id == thread.inbox_id:
            continue
        Item.objects.filter(pk=item.pk).update(inbox_id=thread.inbox_id, changed_at=timezone.now())
        if item.status == Item.Status.OPEN:
            reading.refresh(item.pk, thread.pk)
            item.refresh_from_db()
            waking.look_again(item)
            badges.pin(item)
