"""Every page, as axe and a narrow screen find it, and the weight of its scripts."""

import pytest

from inbox.accounts import tokens
from inbox.accounts.models import Link
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import rules
from reviewqueue.items import triage
from reviewqueue.models import Decision
from tests.browser.inspection import faults_of
from tests.rig.cast import human_interrupt
from tests.rig.site import press
from tests.routes import ROUTES, things
from tests.routes.reviewing import RULE

LOOKS = {"phone": (390, 844, "dark"), "desktop": (1440, 900, "light")}
# Streams, fragments, downloads, and redirects to other sites.
NOT_PAGES = (
    "/changes/",
    "/refresh/",
    "/suggestions/",
    "/stream/",
    "/payload/",
    "/export/",
    "/studio/",
    ".json",
)
FRAGMENTS = ("{key}/conversation/", "{key}/state/", "{key}/run/", "{fold}/")
MOST_SCRIPT_BYTES = 40_000
DESCRIPTION = "## Check\n\n| Item | Cost |\n|---|---:|\n| Crate | 5 |\n\n- [x] counted\n\nhttps://example.com/a"


class Inspector:
    def __init__(self, page):
        self.page, self.faults = page, []

    def check(self, name):
        for look, (width, height, scheme) in LOOKS.items():
            self.page.set_viewport_size({"width": width, "height": height})
            self.page.emulate_media(color_scheme=scheme)
            self.faults += faults_of(self.page, f"{look}-{name}")


@pytest.fixture
def inspector(cast, visit):
    return Inspector(visit(cast.admin, "/healthz"))


def test_every_route_that_is_a_page(inspector, open_desk, cast):
    desk = open_desk("two_nodes")
    payload = human_interrupt("pay", {"to": "ops@example.com", "amount": 5}, DESCRIPTION)
    thread = desk.pause({"first": payload, "second": payload})
    desk.decide(desk.item(thread), {"choice": "edit", "args": {"amount": 6}})
    desk.deliver()
    item = desk.item(thread)
    triage.comment(cast.reviewer.actor, item.pk, "Checked with finance")
    names = things(desk.inbox, item) | {
        "item_id": item.pk,
        "decision_id": Decision.objects.get().pk,
        "sequence": 1,
        "slug": desk.inbox.slug,
        "key": thread,
        "rule_id": rules.save(OPERATOR, desk.inbox, RULE).pk,
        "username": "reviewer-1",
        "secret": tokens.create_link(Link.Purpose.SET_PASSWORD, cast.outsider.user).split("/")[2],
    }
    routes = [key.removeprefix("GET ") for key in ROUTES if key.startswith("GET ")]
    pages = [
        r for r in routes if not r.endswith(NOT_PAGES + FRAGMENTS) and not r.startswith("/api")
    ]
    queries = {
        "/bulk/": f"?item={item.pk}&verdict=refuse",
        "/items/{item_id}/teach/": "?preset=true_false",
    }

    for route in [*pages, "/api/v1/docs", "/nowhere/"]:
        inspector.page.goto(route.format(**names) + queries.get(route, ""))
        inspector.check(route)

    assert not inspector.faults, "\n".join(map(str, inspector.faults))


def test_every_state_of_the_answer_form(inspector, make_item):
    page = inspector.page
    schema = {
        "type": "object",
        "properties": {"when": {"type": "string", "format": "date"}, "ok": {"type": "boolean"}},
        "required": ["when", "ok"],
    }
    states = {
        "edit": (make_item(human_interrupt(args={"tags": ["a"], "n": 1})), "Edit", "Send edited"),
        "reply": (make_item(), "Respond", "Send response"),
        "several": (make_item(human_interrupt("a") + human_interrupt("b")), "Send answers"),
        "free": (make_item({"question": "Which?", "options": ["a", 2]}), "Send"),
        "form": (make_item("Set the terms", schema), "Send"),
    }
    for name, (item, *buttons) in states.items():
        page.goto(f"/items/{item.pk}/")
        for label in buttons:
            press(page, label)
        inspector.check(name)
    page.goto("/?inbox=all&q=pay")
    page.get_by_role("checkbox").first.check()
    inspector.check("ticked")
    page.get_by_label("Filter and sort").click()
    inspector.check("filters")
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    inspector.check("keys")

    assert not inspector.faults, "\n".join(map(str, inspector.faults))


def test_all_script_on_the_heaviest_page_fits_its_budget(make_item, cast, visit):
    page = visit(cast.reviewer, f"/items/{make_item().pk}/")

    sizes = page.evaluate(
        """performance.getEntriesByType('resource')
           .filter(each => each.initiatorType === 'script').map(each => each.encodedBodySize)"""
    )

    assert len(sizes) == page.locator("script").count()
    assert 0 < sum(sizes) <= MOST_SCRIPT_BYTES
