"""What becomes of a question when an expression passes its budget."""

from html import unescape

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions import timers
from reviewqueue.inboxes import rules
from reviewqueue.models import AuditEvent
from reviewqueue.policies import preview
from reviewqueue.questions import read
from reviewqueue.questions.cel import budget
from reviewqueue.questions.stages import parse_stage
from tests.policies.answering import answer, status
from tests.push.agents import YES, open_push_desk, receiving
from tests.rig.policies import add_policy

APPROVE = {"choice": "approve"}
EVERY_PAIR = "%s.exists(a, %s.exists(b, a + b < 0))"
ON_ARGS = EVERY_PAIR % (("args.rows",) * 2)
ON_PAYLOAD = EVERY_PAIR % (("payload.action_requests[0].args.rows",) * 2)
SAYS = "needs more than its budget of 10,000 steps"


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(budget, "STEPS", 10_000)


@pytest.fixture
def desk(db, cast):
    return open_push_desk(cast)


def calls(rows, count=1):
    requests = [{"name": "ship", "args": {"rows": list(range(rows))}}] * count
    review = {"action_name": "ship", "allowed_decisions": ["approve", "reject"]}
    return {"action_requests": requests, "review_configs": [review]}


def test_the_demands_of_a_policy_apply(desk, cast):
    add_policy(desk.inbox, when=ON_ARGS, approvals=2)
    small, large = (desk.agent.ask(str(rows), calls(rows)) for rows in (3, 100))

    for item in (small, large):
        assert answer(cast.reviewer, item, APPROVE).status_code < 300

    assert [status(item) == "open" for item in (small, large)] == [False, True]
    assert (
        "could not be evaluated for this item"
        in cast.admin.client().get(f"/items/{large.pk}/").text
    )
    assert SAYS in AuditEvent.objects.get(kind="policy.applied").content.read()["doubts"][0]


def test_a_policy_gives_no_automatic_answer(desk):
    add_policy(desk.inbox, when=f"!{ON_ARGS} || true", automatic={"verdict": "approve"})
    # Each of the last one's calls would fit a budget of its own.
    asked = (calls(3), calls(100), calls(20, count=10))
    items = [desk.agent.ask(str(number), each) for number, each in enumerate(asked)]

    timers.fire_due()

    assert [status(item) == "open" for item in items] == [False, True, True]


def test_a_condition_reads_the_payload_once_for_all_the_calls(desk):
    when = "payload.action_requests.filter(r, r.name == action).size() == 200"
    add_policy(desk.inbox, when=when, automatic={"verdict": "approve"})
    item = desk.agent.ask("many", calls(1, count=200))

    timers.fire_due()

    assert status(item) != "open"


@pytest.mark.parametrize("key", ["when", "title", "reply"])
def test_a_rule_offers_no_buttons_and_says_why(desk, cast, key):
    costly = {key: f"!{ON_PAYLOAD}"}
    choice = {"id": "go", "tone": "yes", "reply": costly.pop("reply", "true")}
    rules.save(OPERATOR, desk.inbox, {"name": "R", "when": "true", "choices": [choice]} | costly)
    add_policy(desk.inbox, automatic={"verdict": "approve"})
    small, large = (desk.agent.ask(str(rows), calls(rows)) for rows in (3, 100))

    timers.fire_due()

    assert [status(item) == "open" for item in (small, large)] == [False, True]
    assert SAYS in cast.admin.client().get(f"/items/{large.pk}/").text


def test_a_stage_offers_no_buttons_and_says_why():
    choice = {"id": "go", "reply": EVERY_PAIR % (("payload.rows",) * 2)}
    waiting = {"name": "S", "key": "step", "value": "review", "show": ["rows"], "write": "verdict"}
    stage = parse_stage(waiting | {"choices": [choice]})

    small, large = (read(stage.ask({"rows": list(range(rows))})).question for rows in (3, 100))

    assert (small.dialect, large.dialect, large.recognised) == ("stage", "free", False)
    assert SAYS in large.parts[0].choices[0].hint


def test_a_callback_is_not_posted_and_the_item_says_why(transactional_db, cast):
    with receiving() as receiver:
        body = EVERY_PAIR % ((str(list(range(100))),) * 2)
        desk = open_push_desk(cast, callback_url=receiver.url, callback_body=body)
        item = desk.agent.ask()
        desk.decide(item, YES)
        desk.deliver()

    assert (receiver.received, status(item)) == ([], "failed")
    assert SAYS in cast.admin.client().get(f"/items/{item.pk}/").text


def test_a_preview_stops_early_and_says_so(desk, cast, monkeypatch):
    monkeypatch.setattr(preview, "MOST_SECONDS", 0)
    for key in "abc":
        item = desk.agent.ask(key, calls(100))
    client = cast.admin.client()

    policy = client.post(f"/inboxes/{desk.inbox.slug}/policies/new/", {"when": ON_ARGS}).text
    rule = client.get(f"/items/{item.pk}/teach/?preset=true_false").text

    assert SAYS in unescape(policy)
    assert ["2 recent items are too large" in page for page in (policy, rule)] == [True, True]

    monkeypatch.setattr(preview, "LARGEST_PAYLOAD", 0)
    policy = client.get(f"/inboxes/{desk.inbox.slug}/policies/new/").text
    assert ("3 recent items are too large" in policy, "has no items" in policy) == (True, False)
