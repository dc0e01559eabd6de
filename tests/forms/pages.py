"""A page's forms, filled in and posted as a browser would."""

import html
from html.parser import HTMLParser
from urllib.parse import urlsplit

from django.apps import apps

from reviewqueue.masking.unmasked import Unmasked


class _Forms(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.forms, self._fields, self._open = [], {}, None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = given.get("name")
        if tag == "form":
            self._fields = {}
            if given.get("method") == "post":
                self.forms.append((given.get("action", ""), self._fields))
        elif tag in ("textarea", "select") and name:
            self._open = (tag, self._fields.setdefault(name, []))
            self._open[1].append("" if tag == "textarea" else None)
        elif tag == "option" and self._open:
            values = self._open[1]
            if values[-1] is None or "selected" in given:
                values[-1] = given.get("value", "")
        elif tag == "input" and name and given.get("type") != "file":
            is_tick = given.get("type") in ("checkbox", "radio")
            if not is_tick or "checked" in given:
                self._fields.setdefault(name, []).append(given.get("value", "on" * is_tick))

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self._open[1][-1] += data.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self._open = None


def fields_of(response, action):
    """Of the page's first form that posts there."""
    here = response.request["PATH_INFO"]
    forms = _Forms(response.text).forms
    found = [fields for to, fields in forms if (urlsplit(to).path or here) == urlsplit(action).path]
    assert found, f"{here} ({response.status_code}) has no form that posts to {action}"
    return found[0]


def fill(client, page, typed=None, action=None):
    """Opens the page now. Calling the result posts its form, as often as you like."""
    action = action or page
    data = fields_of(client.get(page), action) | (typed or {})
    return lambda **options: client.post(action, data, **options)


def words(response):
    return html.unescape(response.text)


def everything_stored():
    ours = (m for m in apps.get_models() if m._meta.app_label in ("reviewqueue", "accounts"))
    # Looking at an item changes these two.
    return {
        model.__name__: [[*map(_plain, row)] for row in model.objects.order_by("pk").values_list()]
        for model in ours
        if model.__name__ not in ("Presence", "Sync")
    }


def _plain(value):
    return value.real() if isinstance(value, Unmasked) else value
