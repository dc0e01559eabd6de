"""Asks a worker to apply the policies to open items afresh."""

from datetime import timedelta

from django.db import connection
from django.utils import timezone

from reviewqueue.core.locks import lock_policies, require_thread_lock, share_policies
from reviewqueue.models import Inbox, Item, Oversight, Policy

TIME_TO_CORRECT = timedelta(minutes=1)

_WAKE_ALL = """
    INSERT INTO reviewqueue_oversight
        (item_id, wake_at, routed, turn, approvals_needed, approvals_given, automatic)
    SELECT id, %s, false, '', 0, 0, '' FROM reviewqueue_item WHERE inbox_id = %s AND status = 'open'
    ON CONFLICT (item_id) DO UPDATE SET wake_at = excluded.wake_at
"""


def schedule(item: Item, *, reopened: bool = False) -> None:
    require_thread_lock(item.thread_id)
    share_policies(item.inbox_id)
    now = timezone.now()
    changes = {"wake_at": now} | ({"spared_until": now + TIME_TO_CORRECT} if reopened else {})
    # Even where there are no policies now, what earlier ones set has to be undone.
    known = Oversight.objects.filter(item=item).update(**changes)
    if not known and Policy.objects.filter(inbox_id=item.inbox_id).exists():
        Oversight.objects.create(item=item, **changes)


def schedule_all(inbox: Inbox) -> None:
    """In the transaction that changes its policies, so that no crash can lose the change."""
    lock_policies(inbox.pk)
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    with connection.cursor() as cursor:
        cursor.execute(_WAKE_ALL, [now, inbox.pk])
