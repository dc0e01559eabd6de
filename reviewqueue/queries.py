"""Tools for the few queries that run on every page or decision."""

import copy
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import F, Func, QuerySet
from django.db.models.expressions import RawSQL

from reviewqueue.database import is_postgresql

P = ParamSpec("P")
Row = TypeVar("Row")

_UNLIKELY = 1_987_654_300


def compiled_once(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Runs the query that `build` returns, without building it again for each call.

    Django takes several times longer to write a query than a database takes to answer it. So
    `build` is called once, with stand-ins, and must only hand its arguments on to filters: whole
    numbers, text, times, and tuples of ids for `among`. Only a bool may change the query's shape.
    """

    @cache
    def compiled(
        vendor: str, shape: tuple[object, ...]
    ) -> tuple[Any, Any, str, list[tuple[int, Any]]]:
        stand_ins = [_stand_in(kind, position) for position, kind in enumerate(shape)]
        queryset = build(*stand_ins)  # type: ignore[call-arg]
        compiler = queryset.query.get_compiler(queryset.db)
        sql, parameters = compiler.as_sql()
        places = {_parameter(each): n for n, each in enumerate(stand_ins) if each not in (0, 1)}
        if lost := places.keys() - set(parameters):
            raise TypeError(f"{build.__name__} does not pass its arguments on as they are: {lost}")
        return queryset, compiler, sql, [(places.get(each, -1), each) for each in parameters]

    @wraps(build)
    def run(*arguments: Any) -> list[Row]:
        shape: tuple[Any, ...] = tuple(
            each if isinstance(each, bool) else type(each) for each in arguments
        )
        connection = connections[DEFAULT_DB_ALIAS]  # Not the proxy, which is slow to read from.
        template, compiler, sql, places = compiled(connection.vendor, shape)
        parameters = [fixed if n < 0 else _parameter(arguments[n]) for n, fixed in places]
        compiler, queryset = copy.copy(compiler), template.all()
        compiler.connection, compiler.as_sql = connection, lambda: (sql, parameters)
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    return run  # type: ignore[return-value]


def among(ids: Iterable[int]) -> RawSQL:
    """For `__in`. Any number of ids is one parameter."""
    sql = "SELECT unnest(%s::bigint[])" if is_postgresql() else "SELECT value FROM json_each(%s)"
    return RawSQL(sql, [_parameter(tuple(ids))])


def unindexed(column: str) -> F | Func:
    """Keeps SQLite off that column's indexes. Unlike PostgreSQL, it knows no table's size."""
    return F(column) if is_postgresql() else Func(column, template="+%(expressions)s")


def _stand_in(kind: Any, position: int) -> Any:
    number = _UNLIKELY + position
    if isinstance(kind, bool):
        return kind
    if kind is datetime:
        return datetime(2001, 1, 1, tzinfo=UTC) + timedelta(microseconds=number)
    return str(number) if issubclass(kind, str) else {int: number, tuple: (number,)}[kind]


def _parameter(value: Any) -> Any:
    if isinstance(value, tuple):
        listed = ",".join(map(str, value))
        return f"{{{listed}}}" if is_postgresql() else f"[{listed}]"
    if isinstance(value, datetime):
        return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(value)
    return str(value) if isinstance(value, str) else value
