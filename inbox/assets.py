"""Static files straight from the package, with no collect step."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, HttpResponse
from whitenoise.middleware import WhiteNoiseMiddleware


class VersionedNames(StaticFilesStorage):
    """Puts a file's digest in its URL, so that browsers may keep it until it changes."""

    def url(self, name: str | None) -> str:
        return super().url(name) + (_version(name) if name else "")


@cache
def _version(name: str) -> str:
    path = finders.find(name)
    return f"?v={hashlib.sha256(Path(path).read_bytes()).hexdigest()[:10]}" if path else ""


class StaticFiles(WhiteNoiseMiddleware):  # type: ignore[misc]
    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        # Whole, because Django warns about every file that is streamed synchronously under ASGI.
        found = static_file.get_response(request.method, request.META)
        response = HttpResponse(status=int(found.status))
        if found.file:
            with found.file as file:
                response.content = file.read()
        for header, value in found.headers:
            response[header] = value
        return response
