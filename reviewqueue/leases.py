"""One worker at a time per inbox, per thread and per channel.

A lease that runs out only lets another worker in. What keeps the first one out, should it wake
up, is that each of its writes checks the token.
"""

import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviewqueue.database import require_transaction
from reviewqueue.models import Sync, Thread
from reviewqueue.models.notifications import Channel

DURATION = timedelta(seconds=15)


def stopwatch() -> Callable[[], float]:
    """Seconds since now, by both clocks: the steady one stands still while a machine sleeps."""
    steady, wall = time.monotonic(), time.time()
    return lambda: max(time.monotonic() - steady, time.time() - wall)


def unleased(prefix: str = "") -> Q:
    free = Q(**{f"{prefix}leased_until": None})
    return free | Q(**{f"{prefix}leased_until__lt": timezone.now()})


@dataclass(frozen=True)
class Lease:
    model: type[Sync] | type[Thread] | type[Channel]
    pk: int
    token: uuid.UUID

    class Lost(Exception):
        """Another worker has the row now, or an admin changed its inbox."""

    @classmethod
    def take(cls, among: QuerySet[Any], pk: int) -> "Lease | None":
        lease = cls(among.model, pk, uuid.uuid4())
        with transaction.atomic():
            free = among.filter(unleased(), pk=pk)
            if not free.select_for_update(skip_locked=True, no_key=True).values_list("pk"):
                return None
            until = timezone.now() + DURATION
            among.model.objects.filter(pk=pk).update(lease=lease.token, leased_until=until)
        return lease

    def confirm(self) -> None:
        """Lock the row for this transaction, provided that it is still ours."""
        require_transaction()
        if not self._row().select_for_update(no_key=True).values_list("pk"):
            raise Lease.Lost

    def update(self, **values: object) -> None:
        if not self._row().update(**values):
            raise Lease.Lost

    def renew(self) -> None:
        self._row().update(leased_until=timezone.now() + DURATION)

    def release(self) -> None:
        self._row().update(lease=None, leased_until=None)

    def _row(self) -> QuerySet[Any]:
        return self.model.objects.filter(pk=self.pk, lease=self.token)


def renew_all(leases: Sequence[Lease]) -> None:
    """Passes over a row that is locked: waiting for one would let all the others run out."""
    require_transaction()
    for model in {lease.model for lease in leases}:
        ours = model.objects.filter(
            pk__in=[lease.pk for lease in leases], lease__in=[lease.token for lease in leases]
        )
        free = ours.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True)
        model.objects.filter(pk__in=list(free)).update(leased_until=timezone.now() + DURATION)
