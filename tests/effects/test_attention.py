"""What people see of a contradiction, and what they can do about it."""

import re
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone
from playwright.sync_api import expect

from reviewqueue.audit import verifying
from reviewqueue.core.access import OPERATOR
from reviewqueue.delivery import recovery
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import BulkResult, Decision, Item, ItemContent
from reviewqueue.notifications import channels
from reviewqueue.privacy import erasure, retention
from reviewqueue.proof.entries import Fault
from reviewqueue.questions.effects.model import RESULT_LENGTH
from reviewqueue.queue.metrics import Metrics
from tests.cli.conftest import cli  # noqa: F401
from tests.effects.steps import APPROVE, REFUSED_BUT_RAN, REJECT, shown
from tests.notifications.conftest import _addresses, clock, mailbox, receiver  # noqa: F401
from tests.privacy.planted import mask
from tests.rig.cast import change_status
from tests.rig.policies import add_policy
from tests.rig.site import press


def needing_attention(person):
    """The items in the list, and the count beside its name."""
    page = person.client().get("/?inbox=all&view=attention").text
    count = re.search(r'Needs attention</span><small class="badge bad">(\d+)', page)
    return list(map(int, re.findall(r'<li data-item="(\d+)"', page))), int(count[1]) if count else 0


def remedy(person, item, name="close", **more):
    return person.api()("POST", f"/items/{item.pk}/remedy", {"remedy": name, **more})


@pytest.fixture
def lost(make_item):
    """Flagged, with no decision or delivery."""
    item = make_item()
    change_status(item, Item.Status.SUPERSEDED, "Its question was lost.")
    Item.objects.filter(pk=item.pk).update(flagged=True)
    return item


def test_each_flagged_item_is_listed_and_counted_once(contradicted, lost, make_item, cast):
    failed, _ = make_item(), make_item()
    Item.objects.filter(pk=failed.pk).update(status="failed", flagged=True)

    assert needing_attention(cast.reviewer) == ([contradicted.item.pk, lost.pk, failed.pk], 3)
    assert needing_attention(cast.outsider) == ([], 0)


def test_the_api_lists_items_by_whether_they_are_contradicted(contradicted, lost, cast):
    def listed(value):
        page = cast.auditor.api()("GET", f"/items?contradicted={value}").json()
        return [item["id"] for item in page["items"]]

    one, other = contradicted.item.pk, lost.pk
    assert list(map(listed, ("true", "false", ""))) == [[one], [other], [one, other]]


def test_no_page_calls_a_contradicted_item_just_delivered(contradicted, cast):
    client, item, decision = cast.admin.client(), contradicted.item, contradicted.decision
    later = contradicted.agent.ask("next", thread_id=item.thread.key)
    bulk = BulkResult.objects.create(
        key=uuid4(), user=cast.admin.user, item=item, decision=decision
    )

    for path in (
        "/?inbox=all&view=closed",
        f"/items/{item.pk}/",
        f"/items/{later.pk}/",
        "/history/",
        f"/history/{decision.pk}/",
        f"/bulk/?results={bulk.key}",
    ):
        badges = re.findall(r'class="badge [^>]*>(Delivered[^<]*)', client.get(path).text)
        assert set(badges) == {"Delivered, but contradicted"}, path


def test_the_export_has_the_contradiction_and_the_result(contradicted, cast):
    csv = b"".join(cast.auditor.client().get("/history/events/export/").streaming_content).decode()

    assert "Delivered, but contradicted" in csv
    assert f"{REFUSED_BUT_RAN} | Paid" in csv


def test_everyone_whose_approval_was_dropped_is_told(pushed, cast):
    add_policy(pushed.desk.inbox, approvals=2)
    pushed.desk.decide(pushed.item, APPROVE, by=cast.colleague)
    pushed.answer(APPROVE).report("not_run")

    people = (cast.reviewer, cast.colleague, cast.admin)
    told = ["was not followed" in each.client().get("/?inbox=all").text for each in people]
    assert told == [True, True, False]
    verifying.verify()


@pytest.mark.django_db(transaction=True)
def test_channels_are_told(pushed, clock, mailbox, receiver):  # noqa: F811
    for kind, url in (("webhook", receiver.url), ("apprise", mailbox.url)):
        channels.add(OPERATOR, pushed.desk.inbox, kind, channels.Settings(kind, url))
    pushed.answer(REJECT).report("ran")
    clock.send_after(10)

    [entry] = receiver.got[0].json["data"]["items"]
    assert (entry["occasions"], entry["contradicted"]) == (["failed"], True)
    assert "The agent did not do what was decided" in mailbox.mails[0].get_content()


def test_the_metrics_count_flagged_items(contradicted):
    [gauge] = [each for each in Metrics().collect() if each.name == "review_inbox_flagged_items"]

    assert [(each.labels["inbox"], each.value) for each in gauge.samples] == [("cargo", 1)]


def test_the_only_remedy_is_an_admins_close(contradicted, cast):
    item, delivery = contradicted.item, contradicted.item.deliveries.get().pk
    others = set(recovery.REMEDIES) - {"close"}

    assert {remedy(cast.admin, item, name, delivery=delivery).status_code for name in others} == {
        409
    }
    assert remedy(cast.reviewer, item, delivery=delivery).status_code == 403
    assert contradicted.stored().flagged


def test_closing_is_recorded_once_and_changes_nothing_that_an_agent_polls(contradicted, cast):
    item, answer = contradicted.item, contradicted.agent.answer(contradicted.item)
    before = shown(cast, item)

    replies = [remedy(cast.admin, item, delivery=before["delivery"]["id"]) for _ in range(2)]

    assert [reply.status_code for reply in replies] == [202, 409]
    assert shown(cast, item) == before | {"flagged": False}
    assert contradicted.agent.answer(item) == answer
    assert item.events.get(kind="item.closed").actor == "admin"
    assert needing_attention(cast.admin) == ([], 0)


def test_a_flagged_item_without_a_delivery_is_closed_through_the_api(lost, cast):
    item = remedy(cast.admin, lost).json()

    assert (item["status"], item["note"]) == ("superseded", "Its question was lost.")
    assert needing_attention(cast.admin) == ([], 0)


def test_a_flagged_item_without_a_delivery_is_closed_on_its_page(lost, cast, visit):
    page = visit(cast.admin, f"/items/{lost.pk}/?inbox=all&view=attention")
    press(page, "Close")

    expect(page.get_by_text("Nothing needs attention")).to_be_visible()


def test_another_remedy_still_needs_its_delivery(lost, cast):
    reply = remedy(cast.admin, lost, "reopen")

    assert (reply.status_code, "id of the delivery" in reply.json()["detail"]) == (422, True)


def test_an_open_page_learns_of_a_contradiction_and_of_its_close(pushed, cast, visit):
    page = visit(cast.reviewer, f"/items/{pushed.answer(REJECT).item.pk}/?inbox=all")
    expect(page.locator(".decision-head")).to_contain_text("Delivered")

    pushed.report({"effect": "ran", "result": "<b>Paid</b>"})
    expect(page.locator(".decision .notice")).to_contain_text(REFUSED_BUT_RAN)
    expect(page.locator(".effect-result")).to_have_text("<b>Paid</b>")
    expect(page.locator(".action-bar")).to_have_text("An admin must look into this and close it.")

    remedy(cast.admin, pushed.item)
    expect(page.locator(".action-bar")).to_have_count(0)


def test_show_prints_the_effect(contradicted, cli):  # noqa: F811
    printed = cli.run("show", contradicted.item.pk)

    assert "delivered, contradicted" in printed
    assert f"Effect: ran\nContradiction: {REFUSED_BUT_RAN}\nResult:" in printed


def test_warnings_are_masked_in_the_api_and_in_show(inbox, make_item, cast, cli):  # noqa: F811
    mask(inbox)
    item = make_item()
    ItemContent.objects.filter(item=item).update(warnings='["Ask bo@example.com first."]')

    assert shown(cast, item)["warnings"] == ["Ask ⟦email⟧ first."]
    assert "Warning:    Ask ⟦email⟧ first." in cli.run("show", item.pk)


def test_a_result_is_masked_wherever_it_is_shown(contradicted, cast, cli):  # noqa: F811
    mask(contradicted.desk.inbox)
    item, client = contradicted.item, cast.admin.client()
    event = item.events.get(kind="effect.contradicted")
    paths = (f"/items/{item.pk}/", f"/history/{contradicted.decision.pk}/")
    texts = [client.get(path).text for path in (*paths, f"/history/events/{event.pk}/")]
    texts += [
        cast.admin.api()("GET", path).text for path in ("/items", "/audit?kind=effect.contradicted")
    ]
    texts += [cli.run("show", item.pk), cli.run("audit", "export")]

    assert [("Paid" in text, "bo@example" in text) for text in texts] == [(True, False)] * 7


def test_revealing_shows_the_real_result(contradicted, cast):
    mask(contradicted.desk.inbox)
    item = cast.reviewer.api()("POST", f"/items/{contradicted.item.pk}/reveal").json()

    assert item["parts"][0]["result"] == "Paid <b>bo@example.com</b>"


def test_a_long_result_is_not_cut_in_the_middle_of_a_value(pushed):
    mask(pushed.answer(APPROVE).desk.inbox)
    result = "-" * (RESULT_LENGTH - 12) + " secret@example.com"
    item = pushed.report({"effect": "ran", "result": result}).json()

    assert item["parts"][0]["result"].endswith("- …")


def test_a_flagged_item_is_erased_neither_on_request_nor_by_age(contradicted, cast):
    mask(contradicted.desk.inbox, retention_days=1)
    Item.objects.update(closed_at=timezone.now() - timedelta(days=3))

    retention.erase_due()
    with pytest.raises(Conflict, match="Close it under"):
        erasure.erase(cast.admin.actor, contradicted.item.pk)

    assert contradicted.stored().erased_at is None


def test_erasure_removes_the_result_and_keeps_that_it_was_contradicted(contradicted, cast):
    remedy(cast.admin, contradicted.item)
    erasure.erase(cast.admin.actor, contradicted.item.pk)

    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            assert "bo@example" not in repr(cursor.fetchall()), table
    page = cast.admin.client().get(f"/history/{contradicted.decision.pk}/").text
    assert "Delivered, but contradicted" in page
    verifying.verify()


@pytest.mark.parametrize(
    "change",
    [
        {"contradicted": False},
        {"effects": '[{"outcome": "not_run", "final": true}]'},
        {"effects": "[]", "contradicted": False, "effects_content": None},
    ],
)
def test_verify_finds_effects_that_were_changed_off_the_record(contradicted, change):
    verifying.verify()
    Decision.objects.update(**change)

    with pytest.raises(Fault, match="other effects"):
        verifying.verify()
