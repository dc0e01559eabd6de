"""Tools for the few queries that run on every page or decision."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from enum import Enum
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BooleanField, F, Func, QuerySet
from django.db.models.expressions import RawSQL
from psycopg.sql import Literal

from reviewqueue.db import is_postgresql, prepared_cursor
from reviewqueue.db.results import reader_for

P = ParamSpec("P")
Row = TypeVar("Row")

_UNLIKELY = 31_713  # As a constant in a query. It fits any integer column.


class Limit(int):
    """How many rows to take. Django writes it into the SQL, so it is part of a query's shape."""


_SHAPING = (bool, Enum, Limit)


def compiled_once(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Runs the query that `build` returns, without building it again for each call.

    Django takes several times longer to write a query than a database takes to answer it. So
    `build` is called once, with stand-ins, and must only hand its arguments on to filters: whole
    numbers, text, times, and tuples of ids for `among`. Only a bool, an enum's member, a `Limit` or
    None may change the query's shape.
    """

    @lru_cache(maxsize=200)
    def compiled(vendor: str, shape: tuple[object, ...]) -> tuple[str, list[Any], Any]:
        stand_ins = {n: _stand_in(kind, n) for n, kind in enumerate(shape) if type(kind) is type}
        given = (stand_ins.get(n, each) for n, each in enumerate(shape))
        queryset = build(*given)  # type: ignore[call-arg]
        compiler = queryset.query.get_compiler(queryset.db)
        sql, parameters = compiler.as_sql()
        positions = {_parameter(each, compiler.connection): n for n, each in stand_ins.items()}
        if lost := positions.keys() - set(parameters):
            raise TypeError(f"{build.__name__} does not pass its arguments on as they are: {lost}")
        places = [(positions.get(each), each) for each in parameters]
        if vendor == "postgresql":
            sql, places = _with_constants(sql, places)
        return sql, places, reader_for(queryset, compiler)

    @wraps(build)
    def run(*arguments: Any) -> list[Row]:
        shape: tuple[Any, ...] = tuple(
            each if each is None or isinstance(each, _SHAPING) else type(each) for each in arguments
        )
        connection = connections[DEFAULT_DB_ALIAS]  # Not the proxy, which is slow to read from.
        sql, places, read = compiled(connection.vendor, shape)
        values = [each if n is None else _parameter(arguments[n], connection) for n, each in places]
        with prepared_cursor(connection) as cursor:
            cursor.execute(sql, values)
            rows: list[Row] = read(cursor.fetchall(), connection)
        return rows

    return run  # type: ignore[return-value]


def among(ids: Iterable[int]) -> RawSQL:
    """For `__in`. Any number of ids is one parameter."""
    sql = "SELECT unnest(%s::bigint[])" if is_postgresql() else "SELECT value FROM json_each(%s)"
    return RawSQL(sql, [_parameter(tuple(ids), connections[DEFAULT_DB_ALIAS])])


def is_among(column: F | Func, ids: Iterable[int]) -> Func:
    """The same as a condition, which PostgreSQL never turns into a join that loses the order."""
    if not is_postgresql():
        return Func(column, among(ids), arg_joiner=" IN ", function="", output_field=BooleanField())
    listed = RawSQL("%s::bigint[]", among(ids).params)
    return Func(column, listed, arg_joiner=" = ANY", function="", output_field=BooleanField())


def unindexed(column: str) -> F | Func:
    """Keeps SQLite off that column's indexes. Unlike PostgreSQL, it knows no table's size."""
    return F(column) if is_postgresql() else Func(column, template="+%(expressions)s")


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
        listed = ",".join(map(str, value))
        return f"{{{listed}}}" if connection.vendor == "postgresql" else f"[{listed}]"
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return str(value) if isinstance(value, str) else value
