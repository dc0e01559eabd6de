"""A settings form carries the values that it was drawn from, and is refused if they changed."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.core import signing
from django.http import HttpRequest, HttpResponseBase

from reviewqueue.core.access import Actor
from reviewqueue.core.locks import checked_under_lock
from reviewqueue.core.preconditions import Hidden, Stale, Values, fingerprint
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import NotFound
from reviewqueue.web.guard import View, is_htmx
from reviewqueue.web.page_context import render_page

FIELD = "form_version"
LONGEST_SHOWN = 200

# For each setting, its fingerprint and its value in words. Those are blank if it is not shown.
Seen = dict[str, list[str]]


@dataclass
class FormVersion:
    """For partials/form_version.html, which finds it on the request."""

    value: str
    was_stale: bool = False


def versioned(read: Callable[..., Values]) -> Callable[[View], View]:
    """`read` takes the view's parameters. The view shows a Stale as it does any Invalid."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, actor: Actor, /, **parameters: Any) -> HttpResponseBase:
            posted = request.POST.get(FIELD)
            # Read before the view reads, so that a version is never newer than its form. A form
            # that is drawn again, as after a mistake, keeps the version that it had.
            version = FormVersion(posted or version_of(read(**parameters)))
            request.form_version = version  # type: ignore[attr-defined]

            def check() -> None:
                now = _seen(read(**parameters))
                if posted and (before := _unsigned(posted)) != now:
                    version.value, version.was_stale = _signed(now), True
                    raise Stale(_explained(before, now))

            try:
                with checked_under_lock(check):
                    response = view(request, actor, **parameters)
            except NotFound as missing:
                # A view that takes a secret says so, and its form is never written into a page.
                if not posted or is_htmx(request) or hasattr(request, "sensitive_post_parameters"):
                    raise
                return _nothing_to_save_to(request, actor, missing)
            if version.was_stale:
                response.status_code = 409
            return response

        return checked

    return decorate


def version_of(values: Values) -> str:
    """For a form that is drawn by another view than the one that it posts to."""
    return _signed(_seen(values))


def _nothing_to_save_to(request: HttpRequest, actor: Actor, missing: NotFound) -> HttpResponseBase:
    typed = [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if value and name not in (FIELD, "csrfmiddlewaretoken")
    ]
    context: dict[str, object] = {"problem": str(missing), "typed": typed}
    return render_page(request, actor, "inboxes", "setting_removed.html", context, missing.status)


def _seen(values: Values) -> Seen:
    # Through JSON, so that it compares equal to one that has been to the browser and back.
    seen = {name: [fingerprint(value), _in_words(value)] for name, value in values.items()}
    return dict(json.loads(json.dumps(seen)))


def _signed(seen: Seen) -> str:
    return signing.dumps(seen, salt=FIELD, compress=True)


def _unsigned(posted: str) -> Seen | None:
    try:
        return dict(signing.loads(posted, salt=FIELD))
    except (signing.BadSignature, UnicodeError):
        return None


def _in_words(value: object) -> str:
    if isinstance(value, Hidden):
        return ""
    if isinstance(value, bool):
        return "on" if value else "off"
    if value in (None, "", []):
        return "empty"
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = ", ".join(value)
    text = f"“{value}”" if isinstance(value, str) else jsontext.dump(value)
    return text if len(text) <= LONGEST_SHOWN else ""


def _explained(before: Seen | None, now: Seen) -> str:
    if before is None:
        return "This form's version cannot be read, so the settings may have changed meanwhile."
    return " ".join(["This was changed after you opened the page.", *_changes(before, now)])


def _changes(before: Seen, now: Seen) -> Iterator[str]:
    for name in now | before:
        old, new = before.get(name), now.get(name)
        if old == new:
            continue
        was, becomes = (each[1] if each else "not set" for each in (old, new))
        if was and becomes:
            yield f"{name}: was {was}, and is now {becomes}."
        else:
            yield f"{name}: {'changed' if old and new else 'added' if new else 'removed'}."
