import asyncio
import threading
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

import pytest
from django.utils.asyncio import async_unsafe
from playwright.sync_api import expect


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True  # Chromium keeps spare connections open.


@pytest.fixture
def show(page):
    """Opens a page from a server that gives the same reply at every path."""
    reply = {}

    def application(environ, start_response):
        headers = [("Content-Type", "text/html"), ("Content-Security-Policy", reply["policy"])]
        start_response(reply["status"], headers)
        return [reply["body"].encode()]

    def show(body, status="200 OK", policy=""):
        reply.update(body=body, status=status, policy=policy)
        page.goto(f"http://127.0.0.1:{server.server_port}/")

    with make_server("127.0.0.1", 0, application, Server) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield show
        server.shutdown()


def test_sync_code_and_new_event_loops_work_between_browser_calls(page, show):
    show("<a href='/next'>Next</a>")
    with page.expect_request("**/next") as request:
        assert asyncio.run(asyncio.sleep(0, "ran")) == "ran"
        page.click("a")
    assert async_unsafe(lambda: request.value.url)().endswith("/next")
    expect(page.locator("a")).to_have_text("Next")


@pytest.mark.parametrize(
    ("body", "policy", "problem"),
    [
        ("<script>console.error('logged')</script>", "", "logged"),
        ("<script>throw new Error('thrown')</script>", "", "thrown"),
        ("<p style='color: red'>", "style-src 'self'", "Content Security Policy"),
    ],
)
def test_a_page_s_errors_are_collected(page, show, browser_problems, body, policy, problem):
    show(body, policy=policy)
    page.title()
    assert problem in browser_problems.pop()


def test_an_error_status_is_not_a_problem(page, show, browser_problems):
    show("Gone", status="404 Not Found")
    page.title()
    assert browser_problems == []
