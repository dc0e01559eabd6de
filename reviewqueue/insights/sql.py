"""Dates in each database's own SQL. On SQLite, Django's functions call Python for every row."""

from django.db.models import DateField, F, FloatField, Func

from reviewqueue.db import is_postgresql


def day_of(column: str) -> Func:
    """In UTC."""
    template = (
        "(%(expressions)s AT TIME ZONE 'UTC')::date" if is_postgresql() else "DATE(%(expressions)s)"
    )
    return Func(F(column), template=template, output_field=DateField())


def seconds_between(earlier: str, later: str) -> Func:
    if is_postgresql():
        template, joiner = "DATE_PART('epoch', %(expressions)s)", " - "
    else:
        template, joiner = "((JULIANDAY(%(expressions)s)) * 86400)", ") - JULIANDAY("
    return Func(
        F(later), F(earlier), template=template, arg_joiner=joiner, output_field=FloatField()
    )
