"""Lifts the audit triggers, to empty a database. The app cannot import this."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connections, transaction

from reviewqueue.audit import triggers


@contextmanager
def triggers_lifted(alias: str) -> Iterator[None]:
    """Within one transaction, so that no other connection ever finds them gone."""
    connection = connections[alias]
    with transaction.atomic(alias):
        with connection.cursor() as cursor:
            for each in triggers.TRIGGERS[connection.vendor]:
                table = "" if connection.vendor == "sqlite" else f" ON {each.table}"
                cursor.execute(f"DROP TRIGGER IF EXISTS {each.name}{table}")
        yield
        triggers.install(alias)
