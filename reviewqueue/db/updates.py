"""Plain INSERTs and UPDATEs, written once, for those in every decision, poll or delivery."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from django.db import connections
from django.db.models import Model

from reviewqueue.db import prepared_cursor

Row = TypeVar("Row", bound=Model)


def insert(row: Row) -> Row:
    """As `row.save(force_insert=True)`, for a model with no default in the database."""
    row._prepare_related_fields_for_save("insert")  # type: ignore[attr-defined]
    sql, fields = _insertion(type(row), row.pk is None)
    connection = connections["default"]
    values = [field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields]
    with prepared_cursor(connection) as cursor:
        cursor.execute(sql, values)
        [[row.pk]] = cursor.fetchall()
    row._state.adding, row._state.db = False, "default"
    return row


def update(model: type[Model], where: Mapping[str, object], /, **values: object) -> int:
    """As `filter(**where).update(**values)`. It takes no expression or look-up, and no None in
    `where`."""
    sql, fields = _statement(model, tuple(values), tuple(where))
    connection = connections["default"]
    given = zip(fields, [*values.values(), *where.values()], strict=True)
    with prepared_cursor(connection) as cursor:
        cursor.execute(sql, [field.get_db_prep_save(value, connection) for field, value in given])
        return int(cursor.rowcount)


def save(row: Model, *names: str) -> None:
    """As `row.save(update_fields=names)`. With no names, every field."""
    fields = row._meta.concrete_fields
    chosen = names or [field.attname for field in fields if not field.primary_key]
    if not update(type(row), {"pk": row.pk}, **{name: getattr(row, name) for name in chosen}):
        raise LookupError(f"{type(row).__name__} {row.pk} no longer exists.")


@cache
def _insertion(model: type[Model], numbered: bool) -> tuple[str, list[Any]]:
    meta = model._meta
    fields = [each for each in meta.concrete_fields if not (numbered and each.primary_key)]
    columns, marks = (
        ", ".join(f'"{each.column}"' for each in fields),
        ", ".join(["%s"] * len(fields)),
    )
    sql = f'INSERT INTO "{meta.db_table}" ({columns}) VALUES ({marks}) RETURNING "{meta.pk.column}"'
    return sql, fields


@cache
def _statement(
    model: type[Model], values: tuple[str, ...], where: tuple[str, ...]
) -> tuple[str, list[Any]]:
    meta = model._meta
    fields: list[Any] = [meta.pk if n == "pk" else meta.get_field(n) for n in (*values, *where)]
    pairs = [f'"{field.column}" = %s' for field in fields]
    changes, conditions = ", ".join(pairs[: len(values)]), " AND ".join(pairs[len(values) :])
    return f'UPDATE "{meta.db_table}" SET {changes} WHERE {conditions}', fields
