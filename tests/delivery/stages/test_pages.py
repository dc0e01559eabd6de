"""The Workflow page, its API, and badges in the queue."""

import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviewqueue import questions
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions, workflow
from reviewqueue.items.badges import workflow_of
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import AuditEvent, Badge, Item, ItemContent
from reviewqueue.privacy import erasure
from reviewqueue.privacy.settings import mask_everything
from reviewqueue.questions.model import Answer
from reviewqueue.questions.stages import parse_stage
from reviewqueue.questions.workflow import parse_workflow
from tests.delivery.stages.stages import stage

PAGE = "/inboxes/payments/workflow/"
BAR = {"key": "stage", "steps": ["new", "checked", "paid"]}


@pytest.mark.parametrize(
    ("document", "said"),
    [
        ({"stages": [stage(write="")]}, 'Stage 1: "write" must be'),
        ({"stages": [stage(value=None)]}, '"value" is missing'),
        ({"stages": [stage(then="later")]}, "Use one of: nothing, run, continue"),
        ({"stages": [stage(show="amount")]}, '"show" must be a list'),
        ({"stages": [stage(when="true")]}, '"when" is not a known key'),
        ({"stages": [stage(title="1 +")]}, '"title" is not valid CEL'),
        ({"stages": [stage(), stage(name="Other")]}, "“Check” already waits"),
        ({"badges": ["a=b"]}, "cannot hold"),
        ({"badges": [1]}, '"badges[0]" must be a string'),
        ({"progress": {"key": "stage", "steps": ["only"]}}, "at least two"),
    ],
)
def test_a_mistake_is_named(document, said):
    with pytest.raises(Invalid, match=re.escape(said)):
        parse_workflow(document)


def test_a_stage_s_form_is_a_rule_s():
    choice = {"id": "set", "asks": "args", "reply": "{'limit': args.limit, 'by': reviewer}"}
    defined = parse_stage(stage(args="{'limit': payload.amount}", choices=[choice]))
    reading = questions.read(defined.ask({"amount": 5, "unshown": "secret"}))
    [part] = reading.question.parts
    assert (part.name, part.args) == ("Check", {"limit": 5})
    assert reading.question.details == {"amount": 5}
    assert reading.resume([Answer("set", {"limit": 3})], "admin") == {"limit": 3, "by": "admin"}


def test_an_admin_keeps_stages_on_the_page_and_by_api(cast, inbox):
    browser, api = cast.admin.client(), cast.admin.api()
    form = {"name": "Check", "key": "stage", "value": "WAITING", "show": "amount, payee"}
    form |= {"write": "log", "then": "run", "id": ["", ""], "label": ["Let it go", ""]}
    form |= {"tone": ["yes", "neutral"], "asks": ["nothing"] * 2}
    refused = browser.post(f"{PAGE}stages/new/", form | {"reply": ["{", ""]})
    assert (refused.status_code, "Let it go" in refused.text) == (422, True)
    assert browser.post(f"{PAGE}stages/new/", form | {"reply": ["true", ""]}).status_code == 303
    choice = {"id": "let_it_go", "label": "Let it go", "tone": "yes", "reply": "true"}
    made = stage(show=["amount", "payee"], then="run", choices=[choice])
    assert api("GET", "/inboxes/payments/workflow").json()["stages"] == [made]

    listed = {"each": "[1, 2]", "reply": "option"}
    richer = made | {"value": True, "description": "'Why'"}
    richer["choices"] = [choice | {"hint": "At once"}, listed]
    changed = api("PATCH", "/inboxes/payments/workflow", {"stages": [richer], "progress": BAR})
    assert changed.json() == {"stages": [richer], "badges": [], "progress": BAR, "warnings": []}
    assert api("PATCH", "/inboxes/payments/workflow", {"stages": [{}]}).status_code == 422

    address = f"{PAGE}stages/{workflow_of(inbox.pk).stages[0].id}/"
    untouched = form | {"value": "true", "id": ["let_it_go", ""], "reply": ["true", ""]}
    assert browser.post(address, untouched).status_code == 303
    assert workflow_of(inbox.pk).stages[0].definition == richer
    assert browser.post(f"{address}remove/").status_code == 303
    assert browser.post(address, untouched).status_code == 404
    assert workflow_of(inbox.pk).to_json() == {"stages": [], "badges": [], "progress": BAR}
    assert AuditEvent.objects.filter(kind="workflow.changed", actor="admin").count() == 3


def test_badges_show_and_filter_with_no_query_for_each_row(cast, inbox, make_item):
    def queue(query=""):
        with CaptureQueriesContext(connection) as queries:
            text = browser.get(f"/?inbox=payments{query}").text
        return text, [int(n) for n in re.findall(r'data-item="(\d+)"', text)], len(queries)

    browser = cast.admin.client()
    first = make_item({"stage": "checked", "intent": "<b>pay</b>", "region": {"a": 1}})
    typed = {"badges": "intent, region", "key": "stage", "steps": "new\r\nchecked\r\npaid"}
    assert browser.post(f"{PAGE}badges/", typed | {"steps": "new"}).status_code == 422
    assert browser.post(f"{PAGE}badges/", typed).status_code == 303
    queue()
    text, _, cost = queue()
    assert 'aria-label="Step 2 of 3"' in text
    assert "<b>pay</b>" not in text
    assert 'value="intent=<b>pay</b>"' in unescape(text)
    pane = browser.get(f"/items/{first.pk}/").text
    assert 'aria-current="step"><span>Checked</span>' in pane

    others = [make_item({"stage": "off the bar", "intent": word}).pk for word in ("a=b", "c")]
    queue()  # Leaving an item's page has a cost of its own.
    assert queue()[1:] == ([first.pk, *others], cost)
    assert queue("&badge=stage%3Doff+the+bar&badge=")[1] == others
    text, found, _ = queue("&badge=stage%3Doff+the+bar&badge=intent%3Da%3Db")
    assert found == others[:1]
    assert "badge=intent%3Da%3Db&amp;badge=stage%3Doff+the+bar" in text

    workflow.save(OPERATOR, inbox, {"progress": None})
    assert [badge.key for badge in first.badges.all()] == ["intent"]


def test_a_badge_is_masked_and_erased_with_its_item(cast, inbox, make_item):
    def values():
        return list(Badge.objects.order_by("item").values_list("value", flat=True))

    workflow.save(OPERATOR, inbox, {"badges": ["contact"]})
    before = make_item({"contact": "accounts@example.com"})
    mask_everything(OPERATOR, inbox)
    make_item({"contact": "payables@example.com"})
    assert values() == ["⟦email⟧"] * 2
    ItemContent.objects.update(payload="{}")  # As when the value came from the state.
    workflow.save(OPERATOR, inbox, {"badges": ["contact", "other"]})
    assert values() == ["⟦email⟧"] * 2
    Item.objects.filter(pk=before.pk).update(status="superseded")
    erasure.erase(OPERATOR, before.pk)
    assert values() == ["⟦email⟧"]


def test_a_new_key_reaches_open_interrupts_from_state_before_metadata(open_desk):
    desk = open_desk("ask")
    given = {"payload": "Pay?"}
    thread = desk.pause(given, metadata={"team": "north", "payload": "from metadata"})
    workflow.save(OPERATOR, desk.inbox, {"badges": ["payload", "team"]})
    desk.sync(sweep=False)
    found = desk.item(thread).badges.values_list("key", "value")
    assert list(found) == [("payload", "Pay?"), ("team", "north")]


def test_a_pushed_item_has_badges_and_its_inbox_no_stages(cast):
    actions.add(OPERATOR, "cargo", actions.Settings(), kind="push")
    api, address = cast.admin.api(), "/inboxes/cargo/workflow"
    assert api("PATCH", address, {"stages": [stage()]}).status_code == 422
    assert api("PATCH", address, {"badges": ["lane", "pieces"]}).status_code == 200
    pushed = {"key": "1", "payload": {"lane": "sea", "pieces": 4}, "metadata": {"lane": "air"}}
    assert api("POST", "/inboxes/cargo/items", pushed).status_code == 201
    assert list(Badge.objects.values_list("key", "value")) == [("lane", "air"), ("pieces", "4")]
