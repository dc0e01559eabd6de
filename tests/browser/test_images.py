"""Images from the hosts that an inbox lists, judged by what those hosts were asked for."""

import base64
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.privacy import settings
from tests.browser.inspection import faults_of
from tests.display.fragment import PNG
from tests.rig.cast import add_inbox, human_interrupt
from tests.rig.site import open_row, press

LOADED = "all => all.map(image => image.naturalWidth)"


class Pictures(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.add((self.path, self.headers["Referer"]))
        self.send_response(200)
        self.send_header("Content-Type", "image/png")
        self.end_headers()
        self.wfile.write(base64.b64decode(PNG))


@contextmanager
def image_host():
    with ThreadingHTTPServer(("127.0.0.1", 0), Pictures) as server:
        server.asked = set()
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", server.asked
        server.shutdown()


def test_only_the_listed_hosts_of_an_items_own_inbox_are_asked(cast, inbox, make_item, visit):
    with image_host() as (listed, asked), image_host() as (unlisted, never_asked):
        posts = add_inbox("posts", inbox.url, "posts", image_hosts=[listed])
        settings.mask_everything(OPERATOR, posts)
        text = f"![Crates]({listed}/a.png) ![b]({unlisted}/b.png) ![c]({listed}/ops%40example.com)"
        args = {"image": {"url": f"{listed}/d?w=1&h=2"}, "link": f"{listed}/unsubscribe"}
        first = make_item(human_interrupt("first", {"photo": f"{listed}/e.png"}))
        post = make_item(human_interrupt("publish", args, text), inbox=posts)
        make_item(human_interrupt("last", {"photo": f"{listed}/f.png"}))
        page = visit(cast.reviewer, f"/items/{first.pk}/?inbox=all")

        press(page, "Accept")  # The next item needs a page of its own.
        expect(page.locator("#item img")).to_have_count(2)
        expect(page.locator("#toasts")).to_contain_text("Undo")
        page.wait_for_load_state()
        assert page.locator("#item img").evaluate_all(LOADED) == [1, 1]
        assert not faults_of(page, "images")
        open_row(page, "ast")
        expect(page.locator("#item img")).to_have_count(0)

        actions.change(OPERATOR, posts, actions.Settings(image_hosts=[]))
        page.goto(f"/items/{post.pk}/")
        expect(page.locator("#item img")).to_have_count(0)
        assert (asked, never_asked) == ({("/a.png", None), ("/d?w=1&h=2", None)}, set())


def test_hosts_are_taken_as_people_type_them_or_refused(cast, inbox):
    def change(*hosts):
        return cast.admin.api()("PATCH", "/inboxes/payments", {"image_hosts": hosts})

    assert cast.admin.api()("GET", "/inboxes/payments").json()["image_hosts"] == []
    saved = change("HTTPS://Img.Invalid:443/", "b.invalid:8443,\r\nimg.invalid").json()
    assert saved["image_hosts"] == ["b.invalid:8443", "img.invalid"]
    for bad in ("*.invalid", "a.invalid/path", "a.invalid;script-src", "me@a.invalid", "data:"):
        reply = change(bad)
        assert (reply.status_code, "is not a host" in reply.text) == (422, True), bad
