import re
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import resolve
from django.utils.html import strip_tags

from reviewqueue.audit import verifying
from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions import decide as decisions
from reviewqueue.inboxes import actions, members, rules
from reviewqueue.models import AuditEvent, Content, Decision, Delivery
from reviewqueue.policies import actions as policy_actions
from reviewqueue.questions.model import Answer
from tests.rig.cast import add_inbox, human_interrupt, settle

RULE = {"name": "Catch all", "when": "true", "choices": [{"id": "go", "reply": "true"}]}


@pytest.fixture
def decide(cast, make_item):
    def one(answer="accept", by=cast.reviewer, state=None, cause="", payload=..., **where):
        answer = Answer(answer) if isinstance(answer, str) else answer
        decision = decisions.decide(by.actor, make_item(payload, **where).pk, [answer], None)
        if state:
            settle(decision.deliveries.get(), Delivery.State(state), cause)
        return decision.pk

    return one


def listed(client, query="", path="/history/"):
    text = client.get(f"{path}?{query}").text
    return [int(pk) for pk in re.findall(rf'href="{path}(\d+)/"', text)]


def test_each_filter_narrows_the_decisions(cast, decide):
    other = add_inbox("other", "https://other.invalid")
    old = decide(state="delivered")
    Decision.objects.update(created_at=datetime(2025, 3, 4, 23, 59, 59, tzinfo=UTC))
    reply = decide(Answer("response", text="No"), by=cast.colleague, state="failed")
    elsewhere = decide("ignore", inbox=other)
    label = Decision.objects.get(pk=reply).chosen.get().label
    client = cast.auditor.client()

    for query, expected in {
        "": [elsewhere, reply, old],
        "inbox=other": [elsewhere],
        "person=Reviewer-2": [reply],
        "choice=response": [reply],
        f"choice={label}": [reply],
        "outcome=delivered": [old],
        "outcome=pending": [elsewhere],
        "since=2025-03-04&until=2025-03-04": [old],
        "since=2025-03-05": [elsewhere, reply],
        "until=2025-03-03": [],
        "inbox=payments&person=reviewer-1": [old],
        "since=0001-01-01&until=9999-12-31": [elsewhere, reply, old],
    }.items():
        assert listed(client, query) == expected, query
    assert "Enter a valid date" in client.get("/history/?since=soon").text


def test_older_pages_keep_the_filter(cast, decide, monkeypatch):
    monkeypatch.setattr(f"{resolve('/history/').func.__module__}.PAGE_SIZE", 2)
    made = [decide(choice) for choice in ("accept", "ignore", "accept", "accept")]
    client = cast.auditor.client()

    older = re.search(r'href="\?([^"]+)">Older', client.get("/history/?choice=accept").text)[1]

    assert listed(client, older.replace("&amp;", "&")) == [made[0]]


def test_a_reviewer_sees_only_their_inboxes(cast, decide):
    other = add_inbox("other", "https://other.invalid")
    ours, theirs = decide(by=cast.colleague), decide(inbox=other)
    members.remove(OPERATOR, other, "reviewer-1")
    client = cast.reviewer.client()

    assert (listed(client), listed(client, "inbox=other")) == ([ours], [])
    assert client.get(f"/history/{theirs}/").status_code == 404


def test_a_decision_stays_as_it_was_after_a_new_rule_and_the_inboxs_removal(cast, inbox, decide):
    payload = human_interrupt("pay", {"amount": 5, "to": "Acme"}, "Invoice **17** <script>")
    edit = Answer("edit", {"amount": 2**60})
    pk = decide(edit, payload=payload, state="failed", cause="KeyError: <b>")
    rules.save(OPERATOR, inbox, RULE)
    actions.remove(OPERATOR, inbox)
    client = cast.auditor.client()

    page = client.get(f"/history/{pk}/").text

    assert "Invoice <strong>17</strong> &lt;script&gt;" in page
    assert re.search(r"<del[^>]*>.*?5.*?</del>", page, re.S)
    exact = re.sub(r"\s|&quot;|\"", "", strip_tags(page.partition("The exact value")[2]))
    assert exact.startswith(f"[{{type:edit,args:{{action:pay,args:{{amount:{2**60},to:Acme}}")
    assert re.findall(r'href="/history/events/\d+/">([^<]+)', page) == ["Decided", "Failed"]
    assert "KeyError: &lt;b&gt;" in page
    assert "Payments (removed)" in page
    assert listed(client, "inbox=payments") == [pk]


def test_an_earlier_approval_tells_of_the_delivery_that_it_shares(cast, inbox, make_item):
    policy_actions.save(OPERATOR, inbox, {"name": "Four eyes", "approvals": 2})
    item, client = make_item(), cast.auditor.client()
    first = decisions.decide(cast.reviewer.actor, item.pk, [Answer("accept")], None)
    assert listed(client, "outcome=collecting") == [first.pk]
    assert "Waiting for other approvals" in client.get(f"/history/{first.pk}/").text

    last = decisions.decide(cast.colleague.actor, item.pk, [Answer("accept")], None)
    settle(last.deliveries.get(), Delivery.State.DELIVERED)

    page = client.get(f"/history/{first.pk}/").text
    told = re.findall(r'href="/history/events/\d+/">([^<]+)', page)
    assert told == ["Decided", "Decided", "Delivered"]
    assert verifying.verify().events == AuditEvent.objects.count()


def test_events_read_as_words_and_can_be_filtered(cast, inbox, decide):
    decide(state="delivered")
    rules.remove(OPERATOR, inbox, rules.save(OPERATOR, inbox, RULE).pk)
    client = cast.auditor.client()

    page = client.get("/history/events/").text

    headlines = re.findall(r'href="/history/events/\d+/">([^<]+)', page)
    assert headlines[:5] == ["Rule removed", "Rule added", "Delivered", "Decided", "Member added"]
    assert page.count("Catch all") == 2
    assert len(listed(client, "about=rule", "/history/events/")) == 2
    assert len(listed(client, "person=reviewer-1&inbox=payments", "/history/events/")) == 1


def test_every_page_still_opens_once_contents_are_erased(cast, inbox, decide):
    pk = decide(state="failed", cause="KeyError")
    rules.save(OPERATOR, inbox, RULE)
    Content.objects.update(text="", salt="")
    client = cast.auditor.client()

    assert "have been erased" in client.get(f"/history/{pk}/").text
    assert "Catch all" not in client.get("/history/events/").text
    for event in AuditEvent.objects.exclude(content=None):
        assert "Erased." in client.get(f"/history/events/{event.pk}/").text


@pytest.mark.parametrize("path", ["/history/", "/history/events/", "/inboxes/", "/users/"])
def test_a_longer_page_takes_no_more_queries(path, cast, decide):
    client = cast.auditor.client()

    def queries_after_adding(*numbers):
        for number in numbers:
            inbox = add_inbox(f"inbox-{number}", f"https://{number}.agents.invalid")
            decide(inbox=inbox)
            rules.save(OPERATOR, inbox, RULE)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path).status_code == 200
        return len(queries)

    assert queries_after_adding(1) == queries_after_adding(2, 3)


def test_paging_by_time_goes_on_from_a_row_that_no_longer_matches(cast, make_item):
    actor = cast.reviewer.actor
    old, cursor, _ = (
        decisions.decide(actor, make_item().pk, [Answer("accept")], None) for _ in "123"
    )
    Decision.objects.filter(pk=cursor.pk).update(outcome="delivered")

    page = cast.auditor.client().get(
        f"/history/?since=2020-01-01&outcome=pending&before={cursor.pk}"
    )

    assert [row["key"] for row in page.context["rows"]] == [str(old.pk)]
