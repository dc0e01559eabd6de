"""What History's rows show, and finding them by text and by policy."""

import json
import re

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.items import search
from reviewqueue.policies import actions
from reviewqueue.privacy.settings import mask_everything
from tests.policies.answering import ACCEPT, answer, edit
from tests.rig.cast import human_interrupt
from tests.rig.policies import add_policy


@pytest.fixture
def decided(cast, inbox, make_item):
    add_policy(inbox, "Large", when="args.amount > 500", approvals=1)
    large = make_item(human_interrupt("pay", {"amount": 800, "to": "Harbour"}, "Pay 800 now"))
    small = make_item(human_interrupt("pay", {"amount": 20, "to": "Depot"}))
    answer(cast.reviewer, large, edit(amount=750))
    answer(cast.colleague, small, ACCEPT, reason="Checked with ops@example.com, by telephone")
    return large.decisions.get().pk, small.decisions.get().pk


def found(person, query):
    page = person.client().get(f"/history/?{query}").text
    return [int(pk) for pk in re.findall(r'href="/history/(\d+)/"', page)]


def test_a_row_shows_the_values_that_were_sent(cast, decided):
    page = cast.auditor.client().get("/history/?person=reviewer-1").text
    cell = re.sub("<.*?>", " ", page.partition("main-cell")[2].partition("</td>")[0])

    assert "750" in cell
    assert "Harbour" in cell
    assert "800" not in cell


@pytest.mark.parametrize("most", [1, 3000], ids=["a common word", "a rare one"])
def test_search_finds_what_was_asked_and_what_was_entered(cast, decided, monkeypatch, most):
    monkeypatch.setattr(search, "MOST_LISTED", most)
    large, small = decided

    assert found(cast.auditor, "q=HARB") == found(cast.auditor, "q=750") == [large]
    assert found(cast.auditor, "q=telephone+depot") == [small]
    assert found(cast.auditor, "q=pay") == [small, large]
    assert found(cast.auditor, "q=nothing") == found(cast.outsider, "q=pay") == []


def test_search_cannot_confirm_a_masked_value_in_a_reason(cast, inbox, decided):
    assert found(cast.auditor, "q=example") == [decided[1]]

    mask_everything(OPERATOR, inbox)

    assert found(cast.auditor, "q=example") == []
    assert found(cast.auditor, "q=telephone") == [decided[1]]


def test_the_policy_filter_outlasts_the_policy(cast, inbox, decided):
    assert found(cast.reviewer, "policy=large") == [decided[0]]

    actions.remove(OPERATOR, inbox, inbox.policies.get().pk)

    assert found(cast.reviewer, "policy=Large") == [decided[0]]
    assert found(cast.reviewer, "policy=Other") == []


@pytest.mark.parametrize("query", ["q=harbour", "policy=Large"])
def test_an_export_holds_what_the_filter_found_and_the_record_not_what_was_typed(
    cast, decided, query
):
    client = cast.auditor.client()

    [line] = client.get(f"/history/export/?format=jsonl&{query}").getvalue().splitlines()

    assert json.loads(line)["facts"]["decision"] == decided[0]
    [event] = cast.auditor.api()("GET", "/audit?kind=audit.exported").json()["items"]
    assert event["facts"]["filter"][query.partition("=")[0]] is True
