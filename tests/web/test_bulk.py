import re
from uuid import uuid4

import pytest

from reviewqueue.items import triage
from reviewqueue.models import Decision, Item
from tests.rig.cast import add_inbox, human_interrupt

TOOL_CALL = {
    "action_requests": [{"name": "pay", "args": {"amount": 5}}],
    "review_configs": [
        {"action_name": "pay", "allowed_decisions": ["approve", "reject", "respond"]}
    ],
}


@pytest.fixture
def confirm(cast):
    def post(verdict, *items, **extra):
        data = {"verdict": verdict, "item": [f"{item.pk}:{item.version}" for item in items]}
        return cast.reviewer.client().post("/bulk/", data | extra, follow=True)

    return post


def resumes():
    return [decision.content.read()["resume"] for decision in Decision.objects.order_by("pk")]


def test_refusing_uses_each_graphs_own_word(make_item, confirm):
    items = [make_item(TOOL_CALL), make_item("Go on? [y/n]"), make_item()]

    confirm("refuse", *items, reason="Over budget")

    assert resumes() == [
        {"decisions": [{"type": "reject", "message": "Over budget"}]},
        "n",
        [{"type": "ignore", "args": None}],
    ]


def test_it_never_guesses_repeats_or_strays(make_item, confirm):
    elsewhere = add_inbox("elsewhere", "https://other.invalid")
    elsewhere.memberships.all().delete()
    repeated, stale = make_item(), make_item()
    Item.objects.filter(pk=repeated.pk).update(repeated=True)
    stale.version = "older"
    unrecognised = make_item({"options": ["approve", "reject"]})
    no_accept = make_item(human_interrupt() + human_interrupt(allow="respond"))

    response = confirm(
        "approve", repeated, stale, unrecognised, no_accept, make_item(inbox=elsewhere)
    )

    assert [bool(obstacle) for _, _, obstacle in response.context["rows"]] == [True] * 4
    assert resumes() == []


def test_undo_takes_back_the_whole_batch(make_item, confirm, cast):
    made = confirm("approve", make_item(), make_item()).context["made"]

    cast.reviewer.client().post("/undo/", {"decision": [decision.pk for decision in made]})

    assert list(Item.objects.values_list("status", flat=True)) == ["open", "open"]


def test_the_undo_key_takes_back_the_whole_batch_and_no_other(make_item, confirm, cast):
    confirm("approve", make_item())
    confirm("approve", make_item(), make_item())

    client = cast.reviewer.client()
    page = client.get(client.post("/undo/")["Location"]).text

    statuses = Item.objects.order_by("pk").values_list("status", flat=True)
    assert list(statuses) == ["decided", "open", "open"]
    assert "Took back all 2" in page


def test_posting_it_twice_is_the_same_as_once(make_item, confirm, cast):
    items, key = [make_item(), make_item()], uuid4()
    first, second = (confirm("approve", *items, key=key) for _ in range(2))

    assert first.redirect_chain == second.redirect_chain
    assert "2 of 2 decided" in second.text
    cast.reviewer.client().post("/undo/")
    assert "0 of 2 decided" in confirm("approve", *items, key=key).text
    assert Decision.objects.count() == 2


def test_each_has_results_of_its_own_that_only_its_author_sees(make_item, confirm, cast):
    [(address, _)] = confirm("approve", make_item(), make_item()).redirect_chain
    confirm("approve", make_item())

    assert "2 of 2 decided" in cast.reviewer.client().get(address).text
    assert not cast.colleague.client().get(address).context["rows"]


def test_a_colleagues_claim_is_shown_and_left_unticked(make_item, cast):
    theirs, own = make_item(), make_item()
    triage.claim(cast.colleague.actor, theirs.pk)
    triage.claim(cast.reviewer.actor, own.pk)

    asked = {"verdict": "approve", "item": [theirs.pk, own.pk]}
    page = cast.reviewer.client().get("/bulk/", asked).text

    assert "reviewer-2 has claimed this" in page
    assert re.findall(r'value="(\d+):\w+" checked', page) == [str(own.pk)]
