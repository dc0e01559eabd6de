"""Refuses a change to settings that are no longer as their author saw them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.utils.crypto import salted_hmac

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
