"""A form's HTML, read and submitted by the rules that a browser follows."""

import json
import re
from html.parser import HTMLParser

from reviewqueue.fields import ValueForm
from reviewqueue.questions.model import Missing


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements = []
        self._open = []
        arrived = html.encode().decode()  # Raises on a lone surrogate, as a response would.
        self.feed(re.sub(r"\r\n?", "\n", arrived).replace("\0", "\ufffd"))

    def handle_starttag(self, tag, attrs):
        element = {**dict(attrs), "tag": tag, "text": "", "parents": list(self._open)}
        self.elements.append(element)
        if tag != "input":
            self._open.append(element)

    def handle_endtag(self, tag):
        assert self._open.pop()["tag"] == tag

    def handle_data(self, data):
        for element in self._open:
            element["text"] += data

    def all(self, tag=None, **attrs):
        wanted = {**attrs, **({"tag": tag} if tag else {})}
        return [e for e in self.elements if all(e.get(k) == v for k, v in wanted.items())]

    def field(self, label):
        """The control or the group with this accessible name."""
        (found,) = [e for e in self.elements if e["tag"] != "button" and self.name_of(e) == label]
        return found

    def name_of(self, element):
        if "aria-labelledby" in element:
            return self.all(id=element["aria-labelledby"])[0]["text"]
        if element.get("type") == "radio":
            return element["parents"][-1]["text"].strip()
        labels = self.all("label", **{"for": element["id"]}) if "id" in element else []
        return labels[0]["text"] if labels else element.get("aria-label")

    def said_about(self, label):
        ids = self.field(label).get("aria-describedby", "").split()
        return " ".join(self.all(id=each)[0]["text"] for each in ids)

    def options(self, label):
        field = self.field(label)
        return {
            (e["text"] if e["tag"] == "option" else self.name_of(e)): e
            for e in self.elements
            if (e["tag"] == "option" or e.get("type") == "radio")
            and any(parent is field for parent in e["parents"])
        }

    def submit(self, typed=None, press=None):
        posted = {}
        for element in self.elements:
            if element["tag"] == "input" and "name" not in element:
                continue
            if element["tag"] == "textarea":
                posted[element["name"]] = element["text"].removeprefix("\n")
            elif element["tag"] == "option":
                name = element["parents"][-1]["name"]
                if name not in posted or "selected" in element:
                    posted[name] = element["value"]
            elif element["tag"] == "input" and (element["type"] != "radio" or "checked" in element):
                assert element["name"] not in posted
                posted[element["name"]] = element["value"].replace("\n", "")
        for label, text in (typed or {}).items():
            field = self.field(label)
            if options := self.options(label):
                posted[options[text].get("name") or field["name"]] = options[text]["value"]
            else:
                posted[field["name"]] = text
        if press:
            (button,) = [b for b in self.all("button") if b.get("aria-label", b["text"]) == press]
            posted[button["name"]] = button["value"]
        return {name: text.replace("\n", "\r\n") for name, text in posted.items()}


class Editing:
    """A reviewer at a ValueForm, which the server draws again after every post."""

    def __init__(self, initial=Missing.VALUE, schema=None):
        self._given = {"initial": initial, "schema": schema}
        self.form = ValueForm("p", **self._given)

    @property
    def page(self):
        return Page(self.form.html)

    def post(self, typed=None, press=None):
        self.form = ValueForm("p", posted=self.page.submit(typed, press), **self._given)
        return self.form

    def post_named(self, typed):
        self.form = ValueForm("p", posted={**self.page.submit(), **typed}, **self._given)
        return self.form

    def sends(self, typed=None):
        form = self.post(typed)
        assert form.is_valid, [e["text"] for e in self.page.all(**{"class": "error"})]
        return form.value

    def refusal(self, label, typed=None):
        form = self.post(typed)
        assert not form.is_valid
        assert form.value is Missing.VALUE
        assert self.page.field(label)["aria-invalid"] == "true"
        return self.page.said_about(label)


def exactly(value):
    """Equal only where types, signs and the order of keys are."""
    return json.dumps(value)
