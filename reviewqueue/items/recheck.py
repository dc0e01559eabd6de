"""Asks a worker to apply the policies to an open item again."""

from datetime import timedelta

from django.utils import timezone

from reviewqueue.core.locks import require_thread_lock, share_policies
from reviewqueue.models import Item, Oversight, Policy

TIME_TO_CORRECT = timedelta(minutes=1)


def schedule(item: Item, *, reopened: bool = False) -> None:
    require_thread_lock(item.thread_id)
    share_policies(item.inbox_id)
    now = timezone.now()
    changes = {"wake_at": now} | ({"spared_until": now + TIME_TO_CORRECT} if reopened else {})
    # Even where there are no policies now, what earlier ones set has to be undone.
    known = Oversight.objects.filter(item=item).update(**changes)
    if not known and Policy.objects.filter(inbox_id=item.inbox_id).exists():
        Oversight.objects.create(item=item, **changes)
