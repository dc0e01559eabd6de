"""Static files straight from the package, with no collect step."""

import gzip
import hashlib
import mimetypes
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, HttpResponse

# Every file in css/ as one, because a page is not drawn until the last has come.
STYLES = "styles.css"
_FIRST_STYLES = ("tokens", "base", "pages", "frame", "item", "queue", "threads")
# Each further request costs a cold page a few milliseconds.
_SCRIPTS = {
    "page.js": (
        "django_htmx/htmx-2.min.js",
        "js/page.js",
        "js/fields.js",
        "js/threads.js",
        "js/seen.js",
        "js/reasons.js",
    ),
    "queue.js": ("js/live.js", "js/drafts.js", "js/keys.js", "js/screen-time.js"),
}
_KEPT_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Asset:
    plain: bytes
    packed: bytes
    version: str


class VersionedNames(StaticFilesStorage):
    """Puts a file's digest in its URL, so that browsers may keep it until it changes."""

    def url(self, name: str | None) -> str:
        return _url(name or "")


def serve(request: HttpRequest) -> HttpResponse | None:
    """For a WSGI server, such as that of `manage.py runserver`."""
    accepted, query = request.headers.get("Accept-Encoding", ""), request.GET.urlencode()
    return _response(request.method or "", request.path, query, accepted)


class Assets:
    """The same before Django, where each of a page's files would wait for a thread."""

    def __init__(self, app: Callable[..., Awaitable[None]]) -> None:
        self.app = app

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        accepted = dict(scope["headers"]).get(b"accept-encoding", b"").decode("latin-1")
        query = scope["query_string"].decode("latin-1")
        if (response := _response(scope["method"], scope["path"], query, accepted)) is None:
            return await self.app(scope, receive, send)
        headers = [(name.encode(), value.encode()) for name, value in response.items()]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": response.content})


def _response(method: str, path: str, query: str, accepted: str) -> HttpResponse | None:
    name = path.removeprefix(settings.STATIC_URL)
    if name == path or name not in _files() or method not in ("GET", "HEAD"):
        return None
    asset, packs = _asset(name), "gzip" in accepted
    body = asset.packed if packs else asset.plain
    # During an upgrade, a new page can ask an old process for a version that it does not have.
    is_wanted = query == f"v={asset.version}"
    headers = {
        "Content-Type": f"{mimetypes.guess_type(name)[0]}; charset=utf-8",
        "Content-Length": str(len(body)),
        "Cache-Control": f"max-age={_KEPT_SECONDS}, public" if is_wanted else "no-store",
        "Vary": "Accept-Encoding",
        "X-Content-Type-Options": "nosniff",
    }
    return HttpResponse(body, headers=headers | ({"Content-Encoding": "gzip"} if packs else {}))


@cache
def _url(name: str) -> str:
    return f"{settings.STATIC_URL}{name}?v={_asset(name).version}"


@cache
def _asset(name: str) -> Asset:
    plain = b"\n".join(path.read_bytes() for path in _files()[name])
    return Asset(plain, gzip.compress(plain), hashlib.sha256(plain).hexdigest()[:10])


@cache
def _files() -> dict[str, list[Path]]:
    found = {
        name: [Path(storage.path(name))]
        for finder in finders.get_finders()
        for name, storage in finder.list([])
    }
    styles = [f"css/{name}.css" for name in _FIRST_STYLES]
    styles += sorted(name for name in found if name.startswith("css/") and name not in styles)
    joined = {STYLES: styles, **_SCRIPTS}
    return found | {whole: [found[name][0] for name in parts] for whole, parts in joined.items()}
