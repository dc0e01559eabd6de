"""A real graph, worker and browser, and the real SDK against the stand-in."""

import pytest
from playwright.sync_api import expect

from inbox.config import applying, reading, stored, writing
from reviewqueue.core.access import OPERATOR
from reviewqueue.models import Inbox, Item
from reviewqueue.notifications import grouping
from reviewqueue.policies import absences
from tests.config.conftest import thrown_away
from tests.rig.cast import Person
from tests.rig.company import set_up_company
from tests.rig.desk import eventually
from tests.rig.site import press
from tests.slack.conftest import link

MEMBERS = {"eu-manager": "U0AWAY", "eu-deputy": "U0DEPUTY", "us-manager": "U0OTHER"}
PAYMENT = {"amount": 4200, "to": "Nordfracht & Söhne"}


@pytest.fixture
def running(slack, monkeypatch, request):
    """The worker, started once Slack's settings point at the stand-in."""
    monkeypatch.setattr(grouping, "QUIET", (0, 0, 0))
    return request.getfixturevalue("worker")


def approve_through_the_company(agent, slack, visit):
    """On an installation that is set up as `set_up_company` does it, with a worker running."""
    for name, member_id in MEMBERS.items():
        link(Person.existing(name), member_id)
    absences.save(Person.existing("eu-manager").actor, "eu-manager", "eu-deputy")

    calls = {"tool_calls": [{"name": "pay", "args": PAYMENT}]}
    thread = agent.pause(calls, metadata={"region": "eu"})

    [message] = eventually(lambda: slack.to("U0DEPUTY"), "the delegate's message")
    item = Item.objects.get(thread__key=thread)
    assert item.handling.assignee.username == "eu-deputy"
    assert {"4200", PAYMENT["to"]} <= set(message.words)
    click = slack.click(message, "Approve")
    for _ in range(2):
        slack.send("interactive", click)
    eventually(lambda: "1 of 2 approvals. It waits for directors." in message.words, "an update")
    assert agent.answers(thread) == []

    page = visit(Person.existing("director"), f"/items/{item.pk}/")
    expect(page.locator(".approvals .done")).to_contain_text("eu-deputy")
    press(page, "Approve")

    eventually(lambda: "What the agent did: Ran" in message.words, "the effect")
    assert agent.answers(thread) == [PAYMENT]
    assert list(item.decisions.order_by("pk").values_list("actor", "via", "outcome")) == [
        ("eu-deputy", "slack", "delivered"),
        ("director", "browser", "delivered"),
    ]
    assert item.deliveries.count() == 1
    assert slack.messages == [message]


def test_an_absent_managers_delegate_approves_in_slack_and_a_director_in_the_browser(
    deployment, slack, visit, running
):
    agent = deployment.assistant("middleware")
    set_up_company(agent.url, agent.id)

    approve_through_the_company(agent, slack, visit)

    admin = Person.existing("admin").client()
    eventually(lambda: ">Connected<" in admin.get("/slack/").text, "the worker's state")


def test_the_same_installation_works_when_rebuilt_from_its_exported_file(
    deployment, slack, visit, running
):
    agent = deployment.assistant("middleware")
    with thrown_away():
        set_up_company(agent.url, agent.id)
        exported = writing.as_toml(stored.document())
    assert not Inbox.objects.exists()

    applying.apply(OPERATOR, reading.read(exported), {})

    assert writing.as_toml(stored.document()) == exported
    approve_through_the_company(agent, slack, visit)
