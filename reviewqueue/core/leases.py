"""One worker at a time per inbox, per thread and per channel.

A lease that runs out only lets another worker in. What keeps the first one out, should it wake
up, is that each of its writes checks the token.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from reviewqueue.core.locks import lock_free_rows, row_lock
from reviewqueue.core.transactions import acquire, in_write_transaction
from reviewqueue.db import execute_prepared, is_postgresql
from reviewqueue.db.updates import update_where
from reviewqueue.models import Channel, SlackSender, Sync, Thread

DURATION = timedelta(seconds=15)

_TAKE = """
    UPDATE {table} SET lease = %s, leased_until = %s WHERE {pk} = (
        SELECT {pk} FROM {table}
        WHERE {pk} = %s AND (leased_until IS NULL OR leased_until < %s) {lock}
    )
"""


def unleased(prefix: str = "", now: datetime | None = None) -> Q:
    free = Q(**{f"{prefix}leased_until": None})
    return free | Q(**{f"{prefix}leased_until__lt": now or timezone.now()})


@dataclass(frozen=True)
class Lease:
    model: type[Sync] | type[Thread] | type[Channel] | type[SlackSender]
    pk: int
    token: uuid.UUID

    class Lost(Exception):
        """Another worker has the row now, or an admin changed its inbox."""

    @classmethod
    def take(cls, among: QuerySet[Any], pk: int) -> "Lease | None":
        lease, meta, now = cls(among.model, pk, uuid.uuid4()), among.model._meta, timezone.now()
        lock = "FOR NO KEY UPDATE SKIP LOCKED" if is_postgresql() else ""
        sql = _TAKE.format(table=meta.db_table, pk=meta.pk.column, lock=lock)
        if not execute_prepared(sql, lease.token.hex, now + DURATION, pk, now):
            return None
        if among.query.where and not among.filter(pk=pk).exists():
            lease.release()
            return None
        return lease

    def confirm(self) -> None:
        """Lock the row for this transaction, provided that it is still ours."""
        acquire(row_lock(self.model, self.pk))
        self.update(lease=self.token)

    def update(self, **values: object) -> None:
        if not self._write(**values):
            raise Lease.Lost

    def renew(self) -> None:
        self._write(leased_until=timezone.now() + DURATION)

    def release(self) -> None:
        self._write(lease=None, leased_until=None)

    def _write(self, **values: object) -> int:
        if in_write_transaction():
            acquire(row_lock(self.model, self.pk))
        return update_where(self.model, {"pk": self.pk, "lease": self.token}, **values)


def renew_all(leases: Sequence[Lease]) -> None:
    """Passes over a row that is locked: waiting for one would let all the others run out."""
    for model in {lease.model for lease in leases}:
        ours = model.objects.filter(
            pk__in=[lease.pk for lease in leases], lease__in=[lease.token for lease in leases]
        )
        lock_free_rows(ours).update(leased_until=timezone.now() + DURATION)
