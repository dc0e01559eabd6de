from collections.abc import Mapping

from django.http import HttpRequest


def username(request: HttpRequest, credentials: Mapping[str, str] | None) -> str:
    """Names sign in whatever their case, so guesses are counted that way too."""
    typed = (credentials or request.POST).get("username") or ""
    return typed.strip().lower().replace("\0", "")[:150]
