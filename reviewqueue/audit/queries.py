"""The query that every event runs, while others wait for its lock."""

from django.db.models import QuerySet

from reviewqueue.db.compiled import compiled_once
from reviewqueue.models import AuditHead


@compiled_once
def locked_head() -> QuerySet[AuditHead]:
    return AuditHead.objects.select_for_update().filter(id=1)
