"""An UPDATE whose SQL is written once, for those that every decision and delivery runs."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

from reviewqueue.db import prepared_cursor


def update_where(model: type[Model], equal: Mapping[str, object], **values: object) -> int:
    """As `filter(**equal).update(**values)`, for plain values of the model's own columns.

    Unlike a filter, None in `equal` matches no row.
    """
    database = connections[DEFAULT_DB_ALIAS]
    sql, fields = _statement(model, tuple(values), tuple(equal))
    given = zip(fields, (*values.values(), *equal.values()), strict=True)
    with prepared_cursor(database) as cursor:
        cursor.execute(sql, [field.get_db_prep_save(value, database) for field, value in given])
        return int(cursor.rowcount)


@cache
def _statement(
    model: type[Model], changed: tuple[str, ...], compared: tuple[str, ...]
) -> tuple[str, list[Any]]:
    meta = model._meta
    fields: list[Any] = [meta.pk if n == "pk" else meta.get_field(n) for n in changed + compared]
    terms = [f'"{field.column}" = %s' for field in fields]
    changes, conditions = ", ".join(terms[: len(changed)]), " AND ".join(terms[len(changed) :])
    return f'UPDATE "{meta.db_table}" SET {changes} WHERE {conditions}', fields
