from django.utils import timezone

from reviewqueue.database import announce_work
from reviewqueue.models import Hint


def read_soon(inbox_id: int, thread_key: str) -> None:
    now = timezone.now()
    Hint.objects.bulk_create(
        [Hint(inbox_id=inbox_id, thread_key=thread_key, due_at=now)],
        update_conflicts=True,
        unique_fields=["inbox", "thread_key"],
        update_fields=["due_at"],
    )
    announce_work()
