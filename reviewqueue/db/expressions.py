"""Expressions that keep a query's SQL the same for any ids, or steer it to the right index."""

from collections.abc import Iterable

from django.db.models import BooleanField, F, Func
from django.db.models.expressions import RawSQL

from reviewqueue.db import is_postgresql


def among(ids: Iterable[int]) -> RawSQL:
    """For `__in`. Any number of ids is one parameter."""
    sql = "SELECT unnest(%s::bigint[])" if is_postgresql() else "SELECT value FROM json_each(%s)"
    return RawSQL(sql, [id_list(ids)])


def is_among(column: F | Func, ids: Iterable[int]) -> Func:
    """The same as a condition, which PostgreSQL never turns into a join that loses the order."""
    if not is_postgresql():
        return Func(column, among(ids), arg_joiner=" IN ", function="", output_field=BooleanField())
    listed = RawSQL("%s::bigint[]", among(ids).params)
    return Func(column, listed, arg_joiner=" = ANY", function="", output_field=BooleanField())


def unindexed(column: str) -> F | Func:
    """Keeps SQLite off that column's indexes. Unlike PostgreSQL, it knows no table's size."""
    return F(column) if is_postgresql() else Func(column, template="+%(expressions)s")


def id_list(ids: Iterable[int]) -> str:
    listed = ",".join(map(str, ids))
    return f"{{{listed}}}" if is_postgresql() else f"[{listed}]"
