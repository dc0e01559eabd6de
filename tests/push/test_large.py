"""Large questions, through the API."""

import pytest

from reviewqueue.api import items
from reviewqueue.lib import jsontext
from tests.push.agents import Agent


def test_a_listing_of_large_items_is_cut_short_and_its_cursor_finds_the_rest(
    desk, cast, monkeypatch
):
    monkeypatch.setattr(items, "PAGE_BYTES", 250)
    agent = Agent(desk.inbox, "lister")
    ids = [agent.ask(f"key-{n}", "x" * size).pk for n, size in enumerate([100, 100, 300, 100])]
    pages, cursor = [], ""
    while cursor is not None:
        page = cast.admin.api()("GET", f"/items?cursor={cursor}").json()
        pages.append([each["id"] for each in page["items"]])
        cursor = page["next_cursor"]
    assert pages == [ids[:2], ids[2:3], ids[3:]]


@pytest.mark.parametrize("fault", [MemoryError, OSError])
def test_a_valid_body_is_not_blamed_when_the_server_has_no_room(desk, monkeypatch, fault):
    def parse(text):
        raise fault

    agent = Agent(desk.inbox, "asker")
    monkeypatch.setattr(jsontext, "parse", parse)
    reply = agent.post()
    assert (reply.status_code, reply["Retry-After"]) == (503, "3")
