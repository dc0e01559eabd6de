from urllib.parse import unquote

import pytest
from django.test import RequestFactory
from django.urls import resolve

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions, importing
from reviewqueue.inboxes.agent_inbox import SavedInbox
from reviewqueue.models import Item
from reviewqueue.web import old_links
from tests.rig.cast import add_inbox


@pytest.fixture
def follow(cast, inbox):
    whole = add_inbox("pay", inbox.url, "pay")
    importing.carry_out(OPERATOR, importing.plan([SavedInbox("old:pay", "", whole.url, "pay")]))

    def visit(by=cast.reviewer, **more):
        link = {"agent_inbox": "old:pay", "inbox": "interrupted", "offset": 0, "limit": 10}
        return by.client().get("/", link | more)

    return visit


def test_any_other_address_is_left_to_the_queue():
    assert old_links.follow(RequestFactory().get("/?inbox=payments"), OPERATOR) is None


def test_a_link_without_a_thread_opens_the_queue_or_the_list_of_threads(follow):
    assert follow()["Location"] == "/?inbox=pay"
    for status in ("idle", "busy", "error", "all"):
        assert follow(inbox=status)["Location"] == f"/inboxes/pay/threads/?status={status}"


def test_a_thread_opens_its_open_item_else_its_latest_whichever_inbox_owns_it(follow, make_item):
    first, second, third = (make_item(f"Question {number}?") for number in range(3))
    Item.objects.update(thread=first.thread, status=Item.Status.SUPERSEDED)

    assert follow(view_state_thread_id=first.thread.key)["Location"] == f"/items/{third.pk}/"
    Item.objects.filter(pk=second.pk).update(status=Item.Status.OPEN)
    assert follow(view_state_thread_id=first.thread.key)["Location"] == f"/items/{second.pk}/"


def test_a_thread_without_items_opens_its_own_page_and_stays_text(follow):
    assert follow(view_state_thread_id="t-1")["Location"] == "/inboxes/pay/threads/t-1/"
    odd = follow(view_state_thread_id="../a?b")["Location"]
    assert resolve(unquote(odd)).kwargs == {"slug": "pay", "key": "../a?b"}


def test_a_link_that_leads_nowhere_for_this_person_says_so(follow, cast, make_item):
    thread = make_item().thread.key
    responses = [follow(agent_inbox="<i>"), follow(cast.outsider, view_state_thread_id=thread)]
    actions.remove(OPERATOR, cast.reviewer.user.memberships.get(inbox__slug="pay").inbox)
    responses.append(follow(cast.admin))

    for response in responses:
        assert response.status_code == 404
        assert "has not been imported" in response.text
        assert "<i>" not in response.text
    assert ["/inboxes/import/" in each.text for each in responses] == [False, False, True]
