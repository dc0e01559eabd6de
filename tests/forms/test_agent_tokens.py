import pytest

from inbox.accounts import users
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions, members
from tests.forms.pages import fields_of, fill, words
from tests.push.agents import Agent, open_push_desk

AGENTS = "/inboxes/post/agents/"


@pytest.fixture
def cargo(cast):
    actions.add(OPERATOR, "post", actions.Settings(), "push")
    return open_push_desk(cast)


def test_the_page_asks_before_it_shares_a_name_between_inboxes(cargo, admin):
    asked = fill(admin, "/inboxes/post/", {"name": "AGENT"}, AGENTS)()

    assert "AGENT is already an agent of “cargo”" in words(asked)
    assert (members.asks_in("agent"), users.find("agent").tokens.count()) == ([cargo.inbox], 1)
    assert "rvi_" in admin.post(AGENTS, fields_of(asked, AGENTS) | {"despite": "AGENT"}).text


def test_the_page_asks_before_it_gives_an_agent_a_second_token(cargo, admin):
    asked = admin.post("/inboxes/cargo/agents/", {"name": "agent"})

    assert ("already has a token" in asked.text, "rvi_" in asked.text) == (True, False)


def test_the_api_accepts_a_taken_name_with_a_warning(cargo, cast):
    api = cast.admin.api()

    def warnings(slug):
        return api("PUT", f"/inboxes/{slug}/members/agent", {"role": "agent"}).json()["warnings"]

    assert warnings("cargo") == []
    assert "already an agent of “cargo”" in warnings("post")[0]
    assert len(members.asks_in("agent")) == 2


def test_removing_an_agent_says_where_its_tokens_still_work(cargo, admin, cast):
    open_push_desk(cast, "rail")

    response = admin.post("/inboxes/cargo/agents/agent/remove/", follow=True)

    assert "still work in “rail”" in words(response)


def test_one_of_an_agents_tokens_is_revoked_from_its_inboxs_page(cargo, admin):
    second, first = Agent(cargo.inbox), users.find("agent").tokens.earliest("pk")
    revoke = f"/users/agent/tokens/{first.pk}/revoke/?inbox=cargo"

    response = fill(admin, "/inboxes/cargo/", action=revoke)()

    assert response["Location"] == "/inboxes/cargo/#agents"
    assert (cargo.agent.post().status_code, second.post().status_code) == (401, 201)
