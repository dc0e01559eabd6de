"""Refuses a change to settings that are no longer as their author saw them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import connection
from django.db.transaction import TransactionManagementError
from django.utils.crypto import salted_hmac

from reviewqueue.core.transactions import CONFIGURATION, LockOrderError, require
from reviewqueue.db import is_postgresql
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid

# Some settings as they are stored, each under the name that a person knows it by.
Values = Mapping[str, object]


@dataclass(frozen=True)
class Hidden:
    """A value that is compared, and never shown."""

    value: object = field(repr=False)


class Stale(Invalid):
    """An Invalid, so that every form shows it beside what was typed."""

    status = 412


def fingerprint(value: object) -> str:
    """Keyed, so that it cannot be used to test guesses at a value."""
    text = jsontext.digest(value.value if isinstance(value, Hidden) else value)
    return salted_hmac(__name__, text, algorithm="sha256").hexdigest()[:20]


def version_of(values: Values) -> str:
    return fingerprint(sorted((name, fingerprint(value)) for name, value in values.items()))


@contextmanager
def checked_under_lock(check: Callable[[], None]) -> Iterator[None]:
    """Calls `check` as soon as the code inside first holds the configuration lock.

    The caller cannot take that lock itself: a change goes on to bring open items up to date in
    transactions of their own, which must not be nested in one that holds it.
    """
    due = True

    def watch(execute: Callable[..., Any], *statement: Any) -> Any:
        nonlocal due
        if not (due and _holds_configuration()):
            return execute(*statement)
        due = False
        if is_postgresql():  # This statement is the one that waits for the lock.
            result = execute(*statement)
            check()
            return result
        check()
        return execute(*statement)

    with connection.execute_wrapper(watch):
        yield


def _holds_configuration() -> bool:
    try:
        require(CONFIGURATION)
    except (LockOrderError, TransactionManagementError):
        return False
    return True
