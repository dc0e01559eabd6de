import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import rules
from reviewqueue.models import Decision, Item
from tests.rig.cast import add_inbox, human_interrupt

ACCEPT = {"answers": [{"choice": "accept"}]}
ODD = {"z": 2**70, "a": 1.0, "big": 1e22, "nul": "a\0b", "half": "\ud800", "\udc00": None}
SENDABLE = {"z": 2**53 + 1, "a": 1.0, "big": 1e22, "text": "007"}


@pytest.fixture
def call(cast):
    return cast.reviewer.api()


def ids(response):
    return [item["id"] for item in response.json()["items"]]


def test_an_open_item_has_its_question_and_no_resume(call, make_item):
    item = make_item(human_interrupt("pay", {"amount": 5}, allow="accept ignore"))

    got = call("GET", f"/items/{item.pk}").json()

    assert (got["id"], got["inbox"], got["thread_id"]) == (item.pk, "payments", item.thread.key)
    assert (got["status"], got["version"], got["dialect"]) == ("open", item.version, item.dialect)
    assert got["title"] == item.title
    [part] = got["parts"]
    assert (part["name"], part["args"]) == ("pay", {"amount": 5})
    assert [(c["id"], c["label"]) for c in part["choices"]] == [
        ("accept", "Accept"),
        ("ignore", "Ignore"),
    ]
    assert part["choices"][0]["tone"] == "yes"
    assert "resume" not in got


def test_a_payload_keeps_its_digits_types_and_key_order(call, make_item):
    payload = human_interrupt(args=ODD)

    got = call("GET", f"/items/{make_item(payload).pk}").json()

    assert json.dumps(got["payload"]) == json.dumps(payload)
    assert json.dumps(got["parts"][0]["args"]) == json.dumps(ODD)


def test_an_edit_changes_only_what_it_names(call, make_item):
    item = make_item(human_interrupt(args=SENDABLE))
    edit = {"answers": [{"choice": "edit", "args": {"z": 2**53 + 3}}]}

    [sent] = call("POST", f"/items/{item.pk}/decision", edit).json()["resume"]

    assert json.dumps(sent["args"]["args"]) == json.dumps(SENDABLE | {"z": 2**53 + 3})


@pytest.mark.parametrize("value", [None, False, 0, "", SENDABLE], ids=range(5))
def test_a_free_answer_is_the_resume_even_when_it_is_empty(value, call, make_item):
    item = make_item("What now?")
    body = {"answers": [{"choice": "submit", "value": value}]}

    response = call("POST", f"/items/{item.pk}/decision", body)

    assert response.status_code == 202, response.json()
    assert json.dumps(response.json()["resume"]) == json.dumps(value)


def test_a_decision_is_not_held_and_the_second_is_told_who_won(call, cast, make_item):
    item = make_item()

    first = call("POST", f"/items/{item.pk}/decision", ACCEPT | {"version": item.version})
    again = call("POST", f"/items/{item.pk}/decision", ACCEPT)
    late = cast.colleague.api()("POST", f"/items/{item.pk}/decision", ACCEPT)

    assert (first.status_code, again.status_code, late.status_code) == (202, 409, 409)
    assert (first.json()["status"], first.json()["decided_by"]) == ("decided", "reviewer-1")
    assert "reviewer-1" in late.json()["detail"]
    decision = Decision.objects.get()
    assert (decision.deliveries.get().not_before - decision.created_at).total_seconds() < 3


def test_a_decision_that_was_taken_back_is_never_given_as_the_resume(call, make_item):
    item = make_item()
    delivery = call("POST", f"/items/{item.pk}/decision", ACCEPT).json()["delivery"]["id"]

    back = call("POST", f"/items/{item.pk}/remedy", {"remedy": "take_back", "delivery": delivery})
    Item.objects.update(status=Item.Status.SUPERSEDED)

    assert back.json()["status"] == "open"
    for got in (back.json(), call("GET", f"/items/{item.pk}").json()):
        assert not {"resume", "decided_by"} & got.keys()


def test_an_answer_on_a_form_that_a_rule_has_changed_is_refused(call, inbox, make_item):
    item = make_item()
    flipped = {"name": "No", "when": "true", "choices": [{"id": "accept", "reply": "false"}]}
    rules.save(OPERATOR, inbox, flipped)

    stale = call("POST", f"/items/{item.pk}/decision", ACCEPT | {"version": item.version})

    assert stale.status_code == 409
    assert not Decision.objects.exists()
    version = call("GET", f"/items/{item.pk}").json()["version"]
    fresh = call("POST", f"/items/{item.pk}/decision", ACCEPT | {"version": version})
    assert fresh.json()["resume"] is False


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "answers"),
        ({"answers": []}, "answer"),
        ({"answers": [{"choice": "accept"}] * 2}, "answer"),
        ({"answers": [{"choice": "ignore"}]}, "ignore"),
        ({"answers": [{"choice": "response", "text": " "}]}, "needs some text"),
        ({"answers": [{"choice": "accept", "args": {"amount": 6}}]}, "changed arguments"),
        ({"answers": [{"choice": "edit", "args": {"amount": 2**70}}]}, "too large"),
        ({"answers": [{"choice": 1}]}, "answers.0.choice"),
        (ACCEPT | {"versoin": "x"}, "versoin"),
    ],
)
def test_an_invalid_answer_is_422_with_its_cause(body, cause, call, make_item):
    item = make_item(human_interrupt(allow="accept edit respond"))

    response = call("POST", f"/items/{item.pk}/decision", body)

    assert response.status_code == 422
    assert cause in response.json()["detail"].lower()
    assert not Decision.objects.exists()


def test_pages_go_by_priority_then_age_and_stay_put_as_items_are_decided(call, make_item):
    items = [make_item().pk for _ in range(5)]
    Item.objects.filter(pk=items[3]).update(priority=1)
    seen, cursor = [], ""

    while cursor is not None:
        page = call("GET", f"/items?status=open&limit=2&cursor={cursor}")
        seen += ids(page)
        call("POST", f"/items/{seen[-1]}/decision", ACCEPT)
        cursor = page.json()["next_cursor"]

    assert seen == [items[3], *items[:3], items[4]]


def test_each_filter_narrows_the_list(call, make_item):
    other = add_inbox("other", "https://other.invalid")
    pay, ship = make_item(), make_item(human_interrupt("ship_crate"), inbox=other)
    call("POST", f"/items/{pay.pk}/decision", ACCEPT)

    assert ids(call("GET", "/items?inbox=&status=&thread_id=&q=&cursor=")) == [pay.pk, ship.pk]
    assert ids(call("GET", "/items?inbox=other")) == [ship.pk]
    assert ids(call("GET", "/items?status=decided")) == [pay.pk]
    assert ids(call("GET", f"/items?thread_id={pay.thread.key}")) == [pay.pk]
    assert ids(call("GET", "/items?q=crate")) == [ship.pk]
    assert ids(call("GET", "/items?limit=200")) == ids(call("GET", "/items?limit="))


@pytest.mark.parametrize("path", ["/items", "/inboxes", "/audit"])
def test_a_longer_list_takes_no_more_queries(path, cast, make_item):
    call = cast.admin.api()

    def queries_after_adding(*numbers):
        for number in numbers:
            inbox = add_inbox(f"inbox-{number}", f"https://{number}.agents.invalid")
            make_item(inbox=inbox)
            call("POST", f"/items/{make_item(inbox=inbox).pk}/decision", ACCEPT)
        with CaptureQueriesContext(connection) as queries:
            assert call("GET", path).status_code == 200
        return sum(query["sql"].startswith("SELECT") for query in queries)

    assert queries_after_adding(1) == queries_after_adding(2, 3, 4)
