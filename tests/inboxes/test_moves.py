"""What a change to the inboxes is said to move or close, and what it then does."""

from html import unescape

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions, preview
from reviewqueue.inboxes.actions import Settings
from reviewqueue.models import AuditEvent, Inbox, Item, Oversight
from reviewqueue.policies import actions as policies
from reviewqueue.privacy.settings import mask_everything
from reviewqueue.sources.callback_bodies import PRESETS
from tests.policies.answering import ACCEPT, answer, status
from tests.rig.cast import add_inbox

TWO = {"name": "Two people", "approvals": 2}
# Paused, so that its deployment is not asked for its graphs.
PAY = {"slug": "pay", "url": "https://agents.invalid", "graph": "pay", "paused": True}


@pytest.fixture
def call(cast):
    return cast.admin.api()


@pytest.fixture
def approved_once(cast, inbox, make_item):
    policies.save(OPERATOR, inbox, TWO)
    make_item(graph="other")
    item = make_item()
    answer(cast.reviewer, item, ACCEPT)
    return item


def waiting():
    return sorted(Item.objects.filter(status="open").values_list("thread__graph", "inbox__slug"))


def test_a_dry_run_counts_what_moves_and_names_the_policies(call, approved_once):
    said = call("POST", "/inboxes?dry_run=true", PAY).json()

    assert said["moves"] == [
        {
            "inbox": "payments",
            "to": "pay",
            "outcome": "move",
            "items": 1,
            "policies": ["Two people"],
        }
    ]
    for words in (
        "“Two people” will stop applying",
        "one approval will send",
        "1 approval already",
    ):
        assert words in said["warnings"][0]


@pytest.mark.parametrize(
    ("method", "path", "body", "outcome", "left"),
    [
        ("POST", "/inboxes", PAY, ("move", 1), [("other", "payments"), ("pay", "pay")]),
        (
            "PATCH",
            "/inboxes/payments",
            {"graph": "pay", "paused": True},
            ("close", 1),
            [("pay", "payments")],
        ),
        (
            "PATCH",
            "/inboxes/payments",
            {"url": "b.invalid"},
            ("look_up", 2),
            [("other", "payments"), ("pay", "payments")],
        ),
        ("DELETE", "/inboxes/payments", None, ("close", 2), []),
    ],
)
def test_a_dry_run_changes_nothing_and_foretells_the_change(
    call, approved_once, method, path, body, outcome, left
):
    last_event = AuditEvent.objects.latest("sequence")
    dry = call(method, f"{path}?dry_run=true", body).json()
    assert AuditEvent.objects.latest("sequence") == last_event
    assert [(move["outcome"], move["items"]) for move in dry["moves"]] == [outcome]

    real = call(method, path, body)

    assert waiting() == left
    assert real.status_code == 204 or real.json()["warnings"] == dry["warnings"]


def test_a_dry_run_is_refused_as_the_change_would_be(call, inbox):
    assert call("POST", "/inboxes?dry_run=true", PAY | {"slug": "payments"}).status_code == 409


def test_lost_policies_and_masks_are_named_though_nothing_waits(call, inbox):
    policies.save(OPERATOR, inbox, TWO)
    mask_everything(OPERATOR, inbox)

    [warning] = call("POST", "/inboxes?dry_run=true", PAY).json()["warnings"]

    assert "“Two people” will stop applying" in warning
    assert "masks of “Payments” will stop" in warning


def test_nothing_is_said_where_nothing_waits_and_no_policy_is_lost(inbox):
    narrow = add_inbox("pay", inbox.url, "pay")
    for each in (inbox, narrow):
        policies.save(OPERATOR, each, TWO)

    assert preview.of_removing(OPERATOR, narrow).warnings == []


def test_a_new_url_that_leaves_a_graph_to_a_laxer_inbox_says_so(inbox):
    strict = add_inbox("pay", inbox.url, "pay", paused=True)
    policies.save(OPERATOR, strict, TWO)

    [move] = preview.of_changing(OPERATOR, strict, Settings(url="b.invalid")).moves

    assert (move.destination, move.policies_lost) == (inbox, ["Two people"])


def test_removing_names_the_policies_on_both_sides(cast, inbox, make_item):
    narrow = add_inbox("pay", inbox.url, "pay")
    policies.save(OPERATOR, narrow, TWO)
    policies.save(OPERATOR, inbox, {"name": "Wave on", "automatic": {"verdict": "approve"}})
    make_item(inbox=narrow)

    page = cast.admin.client().get("/inboxes/pay/remove/").text

    assert "1 waiting item of “pay” will move to “Payments”" in page
    assert "“Two people” will stop applying" in page
    assert "“Wave on” of “Payments” will start applying" in page


def test_closing_says_what_changing_it_back_does_not_return(inbox, approved_once):
    [warning] = preview.of_changing(OPERATOR, inbox, Settings(graph="x", paused=True)).warnings

    assert "2 waiting items of “Payments” will close" in warning
    assert "without its comments or approvals" in warning


def test_a_moved_item_no_longer_says_that_it_waits_for_others(cast, inbox, approved_once):
    add_inbox("pay", inbox.url, "pay")

    page = cast.colleague.client().get(f"/items/{approved_once.pk}/").text

    assert "Waiting for other approvals" not in page
    assert Oversight.objects.get(item=approved_once).approvals_needed == 0
    [event] = AuditEvent.objects.filter(kind="item.approvals_set_aside")
    assert event.facts()["decisions"] == [approved_once.decisions.get(outcome="not_sent").pk]


def test_an_item_that_moves_back_needs_all_its_approvals_again(cast, inbox, approved_once):
    actions.remove(OPERATOR, add_inbox("pay", inbox.url, "pay"))

    answer(cast.colleague, approved_once, ACCEPT)

    assert status(approved_once) == "open"


def test_taking_back_after_a_move_revives_no_approval_of_the_old_inbox(cast, inbox, approved_once):
    answer(cast.colleague, approved_once, ACCEPT)
    add_inbox("pay", inbox.url, "pay")

    taken = cast.colleague.api()("DELETE", f"/items/{approved_once.pk}/decision")

    assert taken.status_code == 202
    assert {each.outcome for each in approved_once.decisions.all()} == {"not_sent"}
    [event] = AuditEvent.objects.filter(kind="item.approvals_set_aside")
    assert event.facts()["decisions"] == [approved_once.decisions.earliest("pk").pk]


def test_a_misspelt_graph_is_saved_with_a_warning(call, deployment):
    added = call("POST", "/inboxes", {"slug": "asks", "url": deployment.url, "graph": "aks"})
    corrected = call("PATCH", "/inboxes/asks", {"graph": "ask"})

    assert added.status_code == 201
    assert "no graph or assistant “aks”" in added.json()["warnings"][0]
    assert corrected.json()["warnings"] == []


def test_a_misspelt_graph_is_never_in_sync(cast, open_desk):
    desk = open_desk("ask")
    for graph, is_missing in (("aks", True), (desk.agent.id, False)):
        desk.inbox = actions.change(OPERATOR, desk.inbox, Settings(graph=graph))
        desk.sync()
        desk.sync(sweep=False)

        page = unescape(cast.admin.client().get("/inboxes/").text)

        assert ("Cannot be synced" in page) == ("no graph or assistant" in page) == is_missing


def test_a_callback_body_with_an_unknown_name_is_saved_with_a_warning(call):
    body = {"slug": "cargo", "kind": "push", "callback_body": "{'status': approved}"}

    [warning] = call("POST", "/inboxes", body).json()["warnings"]

    assert "unknown name “approved”" in warning
    assert Inbox.objects.get().callback_body == body["callback_body"]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_callbacks_preset_has_no_unknown_name(call, preset):
    body = {"slug": "cargo", "kind": "push", "callback_preset": preset}

    assert call("POST", "/inboxes", body).json()["warnings"] == []
