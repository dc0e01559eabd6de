"""What the pages say of the identity that an answer runs as."""

import pytest

from tests.servers.outside import send
from tests.threads.pages import words

pytestmark = pytest.mark.row("Key and headers")


def test_the_pages_name_the_identity_that_the_graph_saw(server, open_desk, cast):
    if server != "custom-auth":
        pytest.skip("This server has no auth.")
    desk, client = open_desk("who"), cast.admin.client()
    thread = desk.pause({"payload": "Pay?"})
    desk.decide(desk.item(thread), send("yes"))
    desk.deliver()
    [seen] = desk.agent.answers(thread)

    following = desk.item(desk.pause({"payload": "Pay again?"}))

    said = words(client.get(f"/items/{following.pk}/"))
    assert f"started as agent . After an answer from here, it goes on as {seen}" in said
    assert f"this inbox run as {seen}" in words(client.get(f"/inboxes/{desk.inbox.slug}/"))
