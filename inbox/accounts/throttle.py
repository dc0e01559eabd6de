"""How django-axes counts guesses at a password."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.http import HttpRequest, QueryDict


def username(request: HttpRequest, credentials: Mapping[str, str] | None) -> str:
    """Names sign in whatever their case, so guesses are counted that way too."""
    typed = (credentials or request.POST).get("username") or ""
    return typed.strip().lower().replace("\0", "")[:150]


@contextmanager
def form_withheld(request: HttpRequest) -> Iterator[None]:
    """Axes stores the form with each failure.

    That would keep a new password in the clear, and a field that the database refuses would
    stop the failure from being counted.
    """
    posted, request.POST = request.POST, QueryDict()
    try:
        yield
    finally:
        request.POST = posted
