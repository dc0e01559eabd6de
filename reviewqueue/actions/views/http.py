"""A request: its method, where it goes, and what it carries."""

import json

from reviewqueue.actions.model import ANYTHING, Call, Headline, Role, Shape, View
from reviewqueue.lib.jsontext import Json

_METHODS = ("get", "post", "put", "patch", "delete")
_METHOD_OF = {f"{tool}_{each}": each.upper() for tool in ("requests", "http") for each in _METHODS}


def _url_inside(value: Json) -> str:
    """LangChain's tools that send a body take one text: JSON with `url` and `data`."""
    try:
        request = json.loads(value) if isinstance(value, str) else None
    except (ValueError, RecursionError):
        return ""
    url = request.get("url") if isinstance(request, dict) else None
    return url if isinstance(url, str) else ""


def _url(call: Call) -> str:
    return call.text("url") if "url" in call else _url_inside(call.value("request"))


def _method(call: Call) -> str:
    """Empty where the call does not say. A tool's default is not known here."""
    return call.text("method") if "method" in call else _METHOD_OF.get(call.name, "")


def headline(call: Call) -> Headline:
    quotes = ("method", "url") if _method(call) else ("url",)
    return Headline(f"{_method(call) or 'Request to'} {_url(call)}", quotes)


VIEW = View(
    id="http",
    label="HTTP request",
    names=(*_METHOD_OF, "http_request", "api_request", "fetch", "fetch_url", "WebFetch"),
    roles=(
        Role("method", "Method", ("method",), required=False),
        Role("url", "URL", ("url",), required=False),
        Role("headers", "Headers", ("headers",), ANYTHING, required=False),
        Role("body", "Body", ("body", "data", "json"), ANYTHING, required=False),
        Role(
            "request",
            "Request, in place of a URL",
            ("text",),
            Shape("JSON text with a url", lambda value: bool(_url_inside(value))),
            required=False,
        ),
    ),
    headline=headline,
    accepts=lambda call: ("url" in call) != ("request" in call),
)
