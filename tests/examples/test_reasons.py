import re

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions.reasons import Reasons
from reviewqueue.inboxes import reasons
from reviewqueue.models import AuditEvent, Decision
from reviewqueue.privacy import erasure
from tests.examples.steps import ACCEPT, IGNORE, answer, attempt, deliver, edit, tool_calls
from tests.rig.cast import add_inbox
from tests.rig.policies import add_policy

pytestmark = pytest.mark.usefixtures("with_reasons")
SETTINGS = "/inboxes/payments/reasons"


def facts(kind):
    return AuditEvent.objects.filter(kind=kind).latest("pk").facts()


def test_a_list_as_it_is_pasted_is_tidied_and_recorded(cast, inbox):
    pasted = "\ufeffCafe\u0301\u00a0bill \r\n\r\n\tToo  late\r\n"
    cast.admin.client().post(f"{SETTINGS}/", {"refusing": pasted, "editing": ""})

    lists = {"refusing": ["Café bill", "Too late"], "editing": []}
    assert cast.reviewer.api()("GET", SETTINGS).json() == lists
    assert facts("inbox.reasons_changed") == {"slug": "payments", **lists}


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (list("abcdefghij"), "up to 9"),
        (["x" * 61], "longer than 60"),
        (["Late", "late"], "Reason 2 for editing repeats"),
        (["a\u202eb"], "U+202E"),
        (["a\0"], "cannot be seen"),
        (["\ud83d"], "cannot be seen"),
        (["Ask boss@example.com"], "personal data"),
    ],
)
def test_a_bad_list_changes_nothing(cast, inbox, labels, cause):
    reply = cast.admin.api()("PATCH", SETTINGS, {"refusing": [], "editing": labels})

    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True)
    inbox.refresh_from_db()
    assert Reasons.of(inbox).refusing == ("Already paid", "Unknown supplier")


def test_the_chain_has_the_label_but_the_agent_does_not(cast, make_item):
    plain = answer(cast.reviewer, make_item(tool_calls("pay")), {"choice": "reject"})
    assert "reason_label" not in facts("decision.made")

    item = make_item(tool_calls("pay"))
    picked = answer(cast.reviewer, item, {"choice": "reject"}, reason_label=" already PAID")

    assert picked.reason_label == facts("decision.made")["reason_label"] == "Already paid"
    assert picked.content.read()["resume"] == plain.content.read()["resume"]


def test_a_decision_shows_its_reason_after_rewording_and_erasure(cast, inbox, make_item):
    made = answer(cast.reviewer, make_item(), IGNORE, reason_label="Already paid")
    deliver()
    reasons.save(OPERATOR, inbox, {"refusing": ["Duplicate"]})
    erasure.erase(OPERATOR, made.item_id)

    assert "Already paid" in cast.auditor.client().get(f"/history/{made.pk}/").text


@pytest.mark.parametrize(
    ("given", "label", "cause"),
    [
        (ACCEPT, "Already paid", "a reason for refusing"),
        (IGNORE, "Wrong amount", "a reason for editing"),
        (IGNORE, "Gone", "Pick one of “Already paid”, “Unknown supplier”"),
    ],
)
def test_a_reason_that_does_not_fit_stops_the_decision(cast, make_item, given, label, cause):
    [problem] = attempt(cast.reviewer, make_item(), given, reason_label=label).json()["problems"]

    assert (problem["field"], cause in problem["message"]) == ("reason_label", True)
    assert not Decision.objects.exists()


def test_only_a_reason_for_refusing_meets_a_policy(cast, inbox, make_item):
    add_policy(inbox, require_reason=True)
    item, answers = make_item(tool_calls("pay", "wire")), (edit(amount=1), {"choice": "reject"})

    assert attempt(cast.reviewer, item, *answers, reason_label="Wrong amount").status_code == 422
    assert attempt(cast.reviewer, item, *answers, reason_label="Already paid").status_code == 202


def test_ending_a_thread_takes_one(cast, inbox, make_item):
    add_policy(inbox, require_reason=True)
    path, body = f"/items/{make_item().pk}/end-thread", {"reason_label": "Already paid"}

    assert cast.reviewer.api()("POST", path, body).status_code == 202
    assert Decision.objects.get().reason_label == "Already paid"


def test_the_command_line_lists_and_takes_them(make_item, cli):
    item = make_item()

    assert "Wrong amount" in cli.run("show", item.pk)
    cli.run("decide", item.pk, "edit", "--args", '{"amount": 1}', "--reason-label", "Wrong amount")
    assert Decision.objects.get().reason_label == "Wrong amount"


def test_a_page_says_that_its_reason_was_removed_meanwhile(cast, inbox, make_item):
    item = make_item(tool_calls("pay"))
    reasons.save(OPERATOR, inbox, {"refusing": [], "editing": []})
    posted = {"version": item.version, "send": "2", "p0-drawn": "2", "p0-text": "Not this one"}

    page = cast.reviewer.client().post(
        f"/items/{item.pk}/answer/", posted | {"reason_label": "Already paid"}
    )

    assert page.status_code == 422
    assert "This inbox has no reason" in page.text
    assert "Not this one" in page.text


def test_a_bulk_refusal_takes_one_for_each_inbox(cast, inbox, make_item):
    items = [make_item(), make_item(inbox=add_inbox("other", "https://other.invalid"))]
    posted = {
        "verdict": "refuse",
        "item": [f"{each.pk}:{each.version}" for each in items],
        f"reason_label-{inbox.pk}": "Already paid",
    }

    cast.reviewer.client().post("/bulk/", posted)

    assert [each.decisions.get().reason_label for each in items] == ["Already paid", ""]


def test_insights_counts_each_part_for_whoever_did_it(cast, inbox, make_item):
    reject = {"choice": "reject"}
    both = make_item(tool_calls("pay", "wire", "mail"))
    answer(cast.reviewer, both, reject, reject, edit(amount=1), reason_label="Already paid")
    answer(cast.reviewer, make_item(), IGNORE)
    undone = answer(cast.reviewer, make_item(), IGNORE, reason_label="Unknown supplier")
    cast.reviewer.api()("DELETE", f"/items/{undone.item_id}/decision")
    add_policy(inbox, approvals=2)
    agreed = make_item()
    answer(cast.reviewer, agreed, edit(amount=1), reason_label="Wrong amount")
    answer(cast.colleague, agreed, ACCEPT)

    page = cast.reviewer.client().get("/insights/").text.partition("Why people refused")[2]

    assert re.findall(r">([^<>]+)</th><td>(\d+)</td><td>([\d.]+)%", page) == [
        ("Already paid", "2", "66.7"),
        ("None picked", "1", "33.3"),
        ("Wrong amount", "1", "50.0"),
        ("None picked", "1", "50.0"),
    ]


def test_an_inbox_without_reasons_shows_none(cast, make_item):
    item = make_item(inbox=add_inbox("other", "https://other.invalid"))
    client = cast.reviewer.client()

    for path in (
        f"/items/{item.pk}/",
        f"/items/{item.pk}/end/",
        f"/bulk/?verdict=refuse&item={item.pk}",
    ):
        assert "reason_label" not in client.get(path).text
    assert "Why people" not in client.get("/insights/?inbox=other").text
