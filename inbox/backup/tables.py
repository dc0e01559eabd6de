"""Copies every model's rows between SQLite and PostgreSQL, a few at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, DataError, connections, transaction
from django.db.models import AutoField, Model
from django.db.utils import ConnectionHandler

from inbox import environment
from inbox.backup.drop_triggers import triggers_lifted
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import Tally

ROWS_AT_ONCE = 10  # A row can hold tens of megabytes.
COPY = "copy"


@contextmanager
def sqlite_as(alias: str, file: Path) -> Iterator[None]:
    """As the default, it lets migrations and the app's own functions work on a copy."""
    opened = ConnectionHandler({DEFAULT_DB_ALIAS: environment.sqlite(file)})[DEFAULT_DB_ALIAS]
    opened.alias = alias
    before = connections[alias] if alias == DEFAULT_DB_ALIAS else None
    connections[alias] = opened
    try:
        yield
    finally:
        opened.close()
        if before:
            connections[alias] = before
        else:
            del connections[alias]


def copy_all(source: str, target: str) -> None:
    """Replaces the target's rows in one transaction. Both must be migrated to this version."""
    models = [
        model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    ]
    emptying = connections[target].ops.sql_flush(no_style(), [m._meta.db_table for m in models])
    # Foreign keys are checked at the commit, so the order of the tables does not matter.
    with transaction.atomic(target), connections[target].cursor() as cursor:
        with triggers_lifted(target):
            for statement in emptying:
                cursor.execute(statement)
        for model in models:
            if model is Tally:
                continue  # Its triggers count the items afresh as they arrive.
            _copy_rows(model, source, target)
            if isinstance(model._meta.pk, AutoField):
                set_last_id(model, last_id(model, source), target)


def last_id(model: type[Model], alias: str = DEFAULT_DB_ALIAS) -> int:
    """The last that was given out, which may belong to a row that has since been deleted."""
    table, column = model._meta.db_table, model._meta.pk.column
    with connections[alias].cursor() as cursor:
        if connections[alias].vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(query, [table, column])
        return int(cursor.fetchone()[0] or 0)


def set_last_id(model: type[Model], last: int, alias: str = DEFAULT_DB_ALIAS) -> None:
    table, column = model._meta.db_table, model._meta.pk.column
    with connections[alias].cursor() as cursor:
        if connections[alias].vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
        else:
            query = "SELECT setval(pg_get_serial_sequence(%s, %s), %s, %s)"
            cursor.execute(query, [table, column, max(last, 1), last > 0])


def _copy_rows(model: type[Model], source: str, target: str) -> None:
    # Plain INSERTs, because saving a model would stamp its automatic dates afresh.
    into, table = connections[target], model._meta.db_table
    fields = [field for field in model._meta.local_concrete_fields if not field.generated]
    columns = ", ".join(into.ops.quote_name(str(field.column)) for field in fields)
    places = ", ".join(["%s"] * len(fields))
    insert = f"INSERT INTO {into.ops.quote_name(table)} ({columns}) VALUES ({places})"
    stored = model._base_manager.using(source).order_by()
    rows = (
        [field.get_db_prep_save(value, into) for field, value in zip(fields, row, strict=True)]
        for row in stored.values_list(*(field.attname for field in fields)).iterator(ROWS_AT_ONCE)
    )
    with into.cursor() as cursor:
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            try:
                cursor.executemany(insert, batch)
            except DataError as error:
                cause = str(error).splitlines()[0]
                raise Conflict(
                    f"A row of {table} does not fit the new database ({cause}). "
                    "Nothing was changed."
                ) from None
