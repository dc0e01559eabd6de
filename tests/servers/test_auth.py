"""A server with auth of its own."""

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.models import Delivery
from reviewqueue.sources.base import Unavailable
from tests.servers.auth import INBOX_KEY, READER_KEY
from tests.servers.outside import send, statuses

pytestmark = pytest.mark.row("Key and headers")


@pytest.fixture(autouse=True)
def only_with_auth(server, table_row):
    if server != "custom-auth":
        pytest.skip("This server has no auth.")


@pytest.mark.parametrize("wrong", [{"api_key": "a-mistyped-key"}, {"api_key": ""}, {"headers": []}])
def test_a_refused_key_or_a_missing_header_is_named(open_desk, wrong):
    desk = open_desk("ask", **wrong)
    with pytest.raises(Unavailable, match="refused the API key or headers"):
        actions.check(OPERATOR, desk.inbox)


def test_the_inbox_sees_only_the_threads_that_its_header_gives_it(open_desk):
    desk = open_desk("ask", headers=[("x-tenant", "south")])
    assert statuses(desk, desk.pause({"payload": "Pay?"})) == []


@pytest.mark.parametrize("options", [{}, {"config": {"configurable": {"tenant": "north"}}}])
def test_the_graph_resumes_as_the_inbox_and_not_as_the_first_caller(open_desk, options):
    desk = open_desk("who")
    thread = desk.pause({"payload": "Pay?"}, **options)
    desk.decide(desk.item(thread), send("yes"))
    desk.deliver()
    assert desk.agent.answers(thread) == ["inbox"]


def test_an_answer_waits_while_the_key_may_not_resume_and_then_goes_out(open_desk):
    desk = open_desk("ask", api_key=READER_KEY)
    thread = desk.pause({"payload": "Pay?"})
    desk.decide(desk.item(thread), send("yes"))
    desk.visit()
    delivery = Delivery.objects.get()
    assert (delivery.state, desk.agent.answers(thread)) == ("waiting", [])
    assert "refused the API key" in delivery.cause

    actions.change(OPERATOR, desk.inbox, actions.Settings(api_key=INBOX_KEY))
    desk.deliver()
    assert desk.agent.answers(thread) == ["yes"]
