"""The fields in Chromium, served under the product's content security policy."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.contrib.staticfiles import finders
from django.http import QueryDict
from playwright.sync_api import expect

from inbox.middleware import CONTENT_SECURITY_POLICY
from reviewqueue.fields import FreeForm, ValueForm
from tests.fields.examples import AWKWARD
from tests.fields.pages import exactly

PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Fields</title>
<link rel="icon" href="data:,"><link rel="stylesheet" href="/css/tokens.css">
<link rel="stylesheet" href="/css/base.css"><link rel="stylesheet" href="/css/fields.css">
<script src="/js/fields.js"></script><form method="post">{}<button>Send</button></form>"""


class FormServer(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/":
            self.reply("text/html", PAGE.format(self.server.make_form(None).html))
        else:
            with open(finders.find(self.path[1:])) as asset:
                self.reply("text/css" if "css" in self.path else "text/javascript", asset.read())

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.forms.append(self.server.make_form(QueryDict(body)))
        self.reply("text/html", PAGE.format(self.server.forms[-1].html))

    def reply(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        self.end_headers()
        self.wfile.write(text.encode())


@pytest.fixture
def show():
    """Opens a form in a page, and returns the list that its bound forms are added to."""
    with ThreadingHTTPServer(("127.0.0.1", 0), FormServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def open_form(page, make_form):
            server.make_form, server.forms = make_form, []
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            return server.forms

        yield open_form
        server.shutdown()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def test_awkward_values_come_back_unchanged(page, show):
    forms = show(page, lambda posted: ValueForm("p", initial=AWKWARD, posted=posted))
    press(page, "Send")
    page.get_by_label("crlf", exact=True).fill("one\n2\n")
    press(page, "Send")
    assert not forms[0].changed
    assert exactly(forms[0].value) == exactly(AWKWARD)
    assert exactly(forms[1].value) == exactly({**AWKWARD, "crlf": "one\r\n2\r\n"})


def test_reset_restores_the_original_even_after_a_redraw(page, show):
    initial = {"body": "\nDear\r\nreader", "amount": 1.0, "urgent": False, "size": "c"}
    schema = {"properties": {"size": {"enum": list("abcde")}}}
    forms = show(page, lambda posted: ValueForm("p", schema=schema, initial=initial, posted=posted))
    resets = page.get_by_role("button", name="Reset")
    expect(resets).to_have_count(0)
    page.get_by_label("body", exact=True).fill("other")
    page.get_by_label("amount", exact=True).fill("1,234")
    page.get_by_label("Yes").check()
    page.get_by_label("size", exact=True).select_option(label="e")
    expect(resets).to_have_count(4)
    press(page, "Send")
    page.evaluate("window.inputs = 0; document.addEventListener('input', () => window.inputs++)")
    for key in initial:
        page.get_by_role("button", name=f"Reset {key}").click()
    expect(resets).to_have_count(0)
    assert page.evaluate("window.inputs") == 4
    press(page, "Send")
    assert [form.changed for form in forms] == [True, False]
    assert exactly(forms[1].value) == exactly(initial)


def test_lists_work_without_javascript_and_enter_removes_no_row(new_page, show):
    page = new_page(java_script_enabled=False)
    forms = show(page, lambda posted: ValueForm("p", initial={"to": ["a", "b"]}, posted=posted))
    page.get_by_label("to 2", exact=True).press("Enter")
    press(page, "Add to to")
    page.get_by_label("to 3", exact=True).fill("c")
    press(page, "Remove to 2")
    press(page, "Send")
    assert len(forms) == 3
    assert forms[-1].value == {"to": ["a", "c"]}


def test_a_free_answer_switches_its_control_without_javascript(new_page, show):
    page = new_page(java_script_enabled=False)
    forms = show(page, lambda posted: FreeForm("p", posted=posted))
    page.get_by_label("Answer (Text)").fill("left over")
    expect(page.get_by_label("Answer (Number)")).to_be_hidden()
    page.get_by_text("Number", exact=True).click()
    expect(page.get_by_label("Answer (Text)")).to_be_hidden()
    page.get_by_label("Answer (Number)").fill("1 200")
    press(page, "Send")
    assert forms[0].value == 1200
