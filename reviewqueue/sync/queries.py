"""The queries that every page runs."""

from datetime import datetime

from django.db.models import QuerySet

from reviewqueue.db.compiled import compiled_once
from reviewqueue.db.expressions import among
from reviewqueue.models import Sync
from reviewqueue.sources.kinds import kinds_that


@compiled_once
def unwatched(inbox_ids: tuple[int, ...], since: datetime) -> QuerySet[Sync, int]:
    # Other kinds have nothing to poll: their questions come to them.
    polled = kinds_that(lambda kind: kind.has_threads)
    syncs = Sync.objects.filter(inbox_id__in=among(inbox_ids), inbox__kind__in=polled)
    return syncs.exclude(watched_at__gt=since).values_list("pk", flat=True)
