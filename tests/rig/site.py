"""The product on its real ASGI server, and people using it in Chromium."""

import socket
import threading

import pytest
import uvicorn
from django.conf import settings
from playwright.sync_api import expect

from reviewqueue.queue import changes
from tests.rig.desk import WAIT_SECONDS, eventually

expect.set_options(timeout=WAIT_SECONDS * 1000 // 3)


@pytest.fixture
def site(transactional_db):
    """Its URL. Unlike Django's live_server, it can hold event streams."""
    from inbox.asgi import application

    config = uvicorn.Config(application, lifespan="off", ws="none", log_config=None)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        eventually(lambda: server.started, "the site to start")
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        changes.closing.set()
        server.should_exit = True
        thread.join()
        changes.closing.clear()


@pytest.fixture
def visit(site, new_page):
    """Opens a path in a browser of that person's own."""

    def open_as(person, path="/", **options):
        page = new_page(base_url=site, **options)
        name = settings.SESSION_COOKIE_NAME
        cookie = {"name": name, "value": person.client().cookies[name].value, "url": site}
        page.context.add_cookies([cookie])
        page.goto(path)
        return page

    return open_as


def settled(page):
    """Until nothing that the person did is still under way."""
    under_way = ".htmx-request:not([data-background], [data-refresh]), .htmx-swapping"
    expect(page.locator(f"#item button:disabled:visible, {under_way}")).to_have_count(0)


def press(page, label):
    settled(page)
    page.locator("#item").get_by_role("button", name=label, exact=True).click()


def open_row(page, text):
    settled(page)
    page.locator(".rows li:not(.gone) .row", has_text=text).first.click()
    expect(page.locator("#item-title")).to_contain_text(text)
    settled(page)


def key(page, name):
    """As a person who has had time to see the item."""
    settled(page)
    page.wait_for_timeout(150)
    page.keyboard.press(name)
