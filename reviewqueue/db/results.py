"""Turns a compiled query's rows into what its queryset would give, with the set-up done once.

This leans on Django's compiler, so a test holds each kind of result against the ORM.
"""

from collections.abc import Callable, Sequence
from datetime import UTC
from operator import itemgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import DateTimeField, QuerySet, query
from django.db.models.base import ModelState

Row = Sequence[Any]


def reader_for(queryset: QuerySet[Any], compiler: Any) -> Callable[[list[Row], Any], list[Any]]:
    """Call once the compiler has written its SQL. The reader takes rows and their connection."""
    columns = [each[0] for each in compiler.select[: compiler.col_count]]
    converters = [
        (n, _in_utc if isinstance(column.output_field, DateTimeField) else convert, column)
        for n, (steps, column) in compiler.get_converters(columns).items()
        for convert in steps
    ]
    make = _maker(queryset, compiler)

    def read(rows: list[Row], connection: Any) -> list[Any]:
        made = []
        for row in rows:
            values = list(row[: len(columns)])
            for n, convert, column in converters:
                if values[n] is not None:
                    values[n] = convert(values[n], column, connection)
            made.append(make(values))
        return made

    return read


def _in_utc(value: Any, column: Any, connection: Any) -> Any:
    """SQLite gives a column's time without a zone, and an aggregate's as text."""
    if isinstance(value, str):
        return connection.ops.convert_datetimefield_value(value, column, connection)
    return value.replace(tzinfo=UTC)


def _maker(queryset: Any, compiler: Any) -> Callable[[Row], Any]:
    kind = queryset._iterable_class
    if kind is query.FlatValuesListIterable:
        return itemgetter(0)
    if kind is query.ValuesListIterable:
        return tuple
    if kind is query.ValuesIterable and (names := list(queryset.query.selected or ())):
        return lambda row: dict(zip(names, row, strict=True))
    if kind is query.ModelIterable and not queryset._prefetch_related_lookups:
        return _model_maker(compiler.klass_info, compiler.select, compiler.annotation_col_map)
    raise TypeError("A compiled query gives models, named values or tuples, and prefetches none.")


def _model_maker(info: Any, select: Any, annotations: dict[str, int]) -> Callable[[Row], Any]:
    model = info["model"]
    places = {select[n][0].target.attname: n for n in info["select_fields"]} | annotations
    key = places[model._meta.pk.attname]
    joined = [
        (_model_maker(each, select, {}), each["local_setter"], each["remote_setter"])
        for each in info.get("related_klass_infos", ())
    ]

    def make(row: Row) -> Any:
        if row[key] is None:
            return None
        # As unpickling does. No model has a constructor of its own.
        found = model.__new__(model)
        found.__dict__ = {name: row[n] for name, n in places.items()}
        found._state = state = ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        for make_other, link, link_back in joined:
            link(found, other := make_other(row))
            if other is not None:
                link_back(other, found)
        return found

    return make
