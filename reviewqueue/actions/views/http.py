"""A request: its method, where it goes, and what it carries."""

import json
import re

from reviewqueue.actions.code import by_line, code_block, coloured, draw_lines
from reviewqueue.actions.folds import Folds
from reviewqueue.actions.hosts import look_alike_notes
from reviewqueue.actions.model import ANYTHING, Call, Drawing, Headline, Role, Shape, View
from reviewqueue.actions.word_order import in_order, orderly_start
from reviewqueue.display import render_line, render_value
from reviewqueue.display.text import escaped
from reviewqueue.lib.jsontext import Json

_METHODS = ("get", "post", "put", "patch", "delete")
_METHOD_OF = {f"{tool}_{each}": each.upper() for tool in ("requests", "http") for each in _METHODS}
# Programs disagree about a backslash, an escape, a space or a second @ before the path.
_URL = re.compile(
    r"([a-zA-Z]+://)([^\s/?#\\@]*+@)?(\[[0-9a-fA-F:.]+\]|[^\s/?#\\@:%]++)"
    r"((?::[0-9]*)?(?:[/?#].*)?)"
)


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
    return call.text("method") if "method" in call else _METHOD_OF.get(call.tool, "")


def accepts(call: Call) -> bool:
    """Where the name says one method and an argument another, only the tool knows which it uses."""
    named = _METHOD_OF.get(call.tool)
    agrees = not named or "method" not in call or call.text("method").upper() == named
    return agrees and ("url" in call) != ("request" in call)


def headline(call: Call) -> Headline:
    quotes = ("method", "url") if _method(call) else ("url",)
    return Headline(f"{_method(call) or 'Request to'} {orderly_start(_url(call))}", quotes)


def _address(url: str) -> tuple[str, list[str]]:
    """As HTML, with its notes. It is no link, since a click would make the request."""
    found = _URL.fullmatch(url)
    if not found:
        return render_line(url), ["The inbox cannot tell which host this address names."]
    scheme, user, host, rest = found.groups("")
    notes = look_alike_notes([host])
    if user:
        notes.append(f"What comes before the @ is a user name. The host is {host}.")
    return f"{escaped(scheme + user)}<b>{escaped(host)}</b>{escaped(rest)}", notes


def _contents(value: Json) -> str:
    if not (isinstance(value, str) and value.strip()):
        return f'<div class="action-values">{render_value(value)}</div>'
    language = "json" if value.lstrip().startswith(("{", "[")) else ""
    return code_block(draw_lines(by_line(coloured(value, language))))


def draw(call: Call, folds: Folds) -> Drawing:
    address, notes = _address(_url(call))
    method = _method(call)
    head = f'<span class="action-verb">{render_line(method)}</span> ' if method else ""
    body = "".join(
        f'<p class="action-aside">{label}</p>{_contents(call.value(role))}'
        for role, label in (("headers", "Headers"), ("body", "Body"), ("request", "Request"))
        if role in call
    )
    head += f'<bdi class="action-target" dir="ltr">{in_order(address)}</bdi>'
    return Drawing(head, body, notes)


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
    draw=draw,
    accepts=accepts,
)
