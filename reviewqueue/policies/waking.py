"""Asks a worker to apply the policies to an item afresh."""

from datetime import timedelta

from django.utils import timezone

from reviewqueue.models import Item, Oversight, Policy

TIME_TO_CORRECT = timedelta(minutes=1)


def look_again(item: Item, *, reopened: bool = False) -> None:
    """The thread must be locked."""
    if Policy.objects.filter(inbox_id=item.inbox_id).exists():
        now = timezone.now()
        changes = {"wake_at": now} | ({"spared_until": now + TIME_TO_CORRECT} if reopened else {})
        Oversight.objects.update_or_create(item=item, defaults=changes)
