import pytest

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
