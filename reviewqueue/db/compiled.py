"""Runs a query without building its SQL again for each call.

Django takes several times longer to write a query than a database takes to answer it. This leans
on Django's internals, so it is only for queries that `bin/bench queries` shows to be worth it.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from enum import Enum
from functools import lru_cache
from typing import Any, Generic, ParamSpec, TypeVar

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet
from psycopg.sql import Literal

from reviewqueue.db import prepared_cursor
from reviewqueue.db.expressions import id_list
from reviewqueue.db.results import reader_for

P = ParamSpec("P")
Row = TypeVar("Row")

_UNLIKELY = 31_713  # As a constant in a query. It fits any integer column.


class Limit(int):
    """How many rows to take. Django writes it into the SQL, so it is part of a query's shape."""


_SHAPING = (bool, Enum, Limit)


class CompiledQuery(Generic[P, Row]):
    def __init__(self, build: Callable[P, QuerySet[Any, Row]]) -> None:
        self._build, self.name = build, f"{build.__module__}.{build.__name__}"
        self._compiled = lru_cache(maxsize=200)(self._compile)

    def __call__(self, *arguments: P.args, **named: P.kwargs) -> list[Row]:
        if named or not settings.COMPILE_QUERIES:
            return list(self._build(*arguments, **named))
        given: tuple[Any, ...] = arguments
        shape: tuple[Any, ...] = tuple(
            each if each is None or isinstance(each, _SHAPING) else type(each) for each in given
        )
        connection = connections[DEFAULT_DB_ALIAS]  # Not the proxy, which is slow to read from.
        sql, places, read = self._compiled(connection.vendor, shape)
        values = [each if n is None else _parameter(given[n], connection) for n, each in places]
        with prepared_cursor(connection) as cursor:
            cursor.execute(sql, values)
            rows: list[Row] = read(cursor.fetchall(), connection)
        return rows

    def _compile(self, vendor: str, shape: tuple[object, ...]) -> tuple[str, list[Any], Any]:
        stand_ins = {n: _stand_in(kind, n) for n, kind in enumerate(shape) if type(kind) is type}
        given = (stand_ins.get(n, each) for n, each in enumerate(shape))
        queryset = self._build(*given)  # type: ignore[call-arg]
        compiler = queryset.query.get_compiler(queryset.db)
        sql, parameters = compiler.as_sql()
        positions = {_parameter(each, compiler.connection): n for n, each in stand_ins.items()}
        if lost := positions.keys() - set(parameters):
            raise TypeError(f"{self.name} does not pass its arguments on as they are: {lost}")
        places = [(positions.get(each), each) for each in parameters]
        if vendor == "postgresql":
            sql, places = _with_constants(sql, places)
        return sql, places, reader_for(queryset, compiler)


def compiled_once(build: Callable[P, QuerySet[Any, Row]]) -> CompiledQuery[P, Row]:
    """Gives the rows of the query that `build` returns. COMPILE_QUERIES = False turns it off.

    `build` is called once, with stand-ins, and must only hand its arguments on to filters: whole
    numbers, text, times, and tuples of ids for `among`. Only a bool, an enum's member, a `Limit` or
    None may change the query's shape.
    """
    if not build.__module__.endswith("queries"):
        raise TypeError(f"{build.__name__} is compiled once, so it belongs in a queries.py.")
    return CompiledQuery(build)


def _with_constants(sql: str, places: Sequence[tuple[int | None, Any]]) -> tuple[str, list[Any]]:
    """PostgreSQL keeps one plan for all calls only if it can see what they have in common."""
    marks = tuple(
        Literal(value).as_string().replace("%", "%%") if n is None else "%s" for n, value in places
    )
    return sql.replace("%%", "%%%%") % marks, [each for each in places if each[0] is not None]


def _stand_in(kind: Any, position: int) -> Any:
    number = _UNLIKELY + position
    if kind is datetime:
        return datetime(2001, 1, 1, tzinfo=UTC) + timedelta(microseconds=number)
    return str(number) if issubclass(kind, str) else {int: number, tuple: (number,)}[kind]


def _parameter(value: Any, connection: Any) -> Any:
    if isinstance(value, tuple):
        return id_list(value)
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return str(value) if isinstance(value, str) else value
