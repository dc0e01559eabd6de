from datetime import timedelta
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.audit import thread_events, verifying
from reviewqueue.core import masks
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions.decide import decide
from reviewqueue.inboxes import actions, workflow
from reviewqueue.items import repeats, triage
from reviewqueue.items.status import UNFINISHED
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import AuditEvent, Decision, Delivery, Item, ItemContent, Residue, Thread
from reviewqueue.privacy import erasure, retention
from reviewqueue.questions.model import Answer
from reviewqueue.queue.listing import Selection
from tests.cli.conftest import cli  # noqa: F401
from tests.delivery.stages.stages import stage
from tests.privacy.planted import EMAIL, PAYLOAD, TEXT, leaks, mask
from tests.push.ag_ui.desk import EndpointDesk
from tests.rig.cast import human_interrupt, settle
from tests.sources.ag_ui import wire


def finish(cast, item, answer=None):
    answers = [answer or Answer("response", text=TEXT)]
    decision = decide(cast.reviewer.actor, item.pk, answers, None)
    settle(decision.deliveries.get(), Delivery.State.DELIVERED, f"Said {TEXT}")
    return item


@write_transaction()
def start(inbox, key):
    typed = audit.keep({"input": TEXT})
    return audit.record(thread_events.START, OPERATOR, inbox=inbox, content=typed, thread=key)


def leaking_tables():
    return [m.__name__ for m in apps.get_models() if leaks(str(list(m.objects.values_list())))]


def files():
    name = Path(connection.settings_dict["NAME"])
    return b"".join(each.read_bytes() for each in name.parent.glob(f"{name.name}*")).decode(
        "latin1"
    )


def test_erasure_leaves_nothing_in_any_table_or_file_and_the_chain_verifies(
    transactional_db, cast, inbox, make_item
):
    kept = make_item()
    decide(cast.reviewer.actor, kept.pk, [Answer("accept")], None)
    choices = {
        "question": f"Tell {EMAIL}?",
        "type": "multiple_choice",
        "choices": [{"value": EMAIL}],
    }
    chosen = make_item({"type": "ask_user", "questions": [choices]})
    items = [finish(cast, chosen, Answer(EMAIL))]
    large = make_item(human_interrupt(EMAIL, {"body": f"{TEXT} " * 500}), {"description": TEXT})
    items.append(finish(cast, large))
    on_sqlite = connection.vendor == "sqlite"
    if on_sqlite:  # Like the copy that SQLite now and then leaves of a row that it has moved.
        connection.cursor().execute("PRAGMA secure_delete=OFF")
        Item.objects.filter(pk=large.pk).update(note=TEXT * 500)
        Item.objects.filter(pk=large.pk).update(note=TEXT)
        connection.close()
    mask(inbox)
    items.append(finish(cast, item := make_item(PAYLOAD)))
    triage.comment(cast.reviewer.actor, item.pk, TEXT)
    ItemContent.objects.filter(item=item).update(metadata=f'{{"user": "{EMAIL}"}}')
    Thread.objects.filter(pk=item.thread_id).update(finished_steps=f'[["1", "{EMAIL}"]]')
    start(inbox, item.thread.key)
    actions.add(OPERATOR, "pushed", actions.Settings(), kind="push")
    api, body = cast.admin.api(), {"key": EMAIL, "payload": PAYLOAD}
    items.append(Item.objects.get(pk=api("POST", "/inboxes/pushed/items", body).json()["id"]))
    assert api("POST", "/inboxes/pushed/items", body).json()["id"] == items[-1].pk
    api("DELETE", f"/inboxes/pushed/items/{items[-1].pk}")

    for each in items:
        erasure.erase(cast.admin.actor, each.pk)
    assert not on_sqlite or leaks(files())
    retention.erase_due()

    assert leaking_tables() == []
    assert not on_sqlite or leaks(files()) == []
    assert not Residue.objects.exists()
    erased = Item.objects.exclude(pk=kept.pk)
    assert set(erased.values_list("fingerprint", "version")) == {("", "")}
    assert not Decision.objects.filter(item__in=erased).exclude(version="").exists()
    assert "resume" not in api("GET", f"/items/{item.pk}").json()
    assert item.version not in "".join(AuditEvent.objects.values_list("body", flat=True))
    assert Selection((inbox.pk,), words="pay").page(9).ids == (kept.pk,)
    assert Decision.objects.get(item=kept).content.read()["payload"]
    verifying.verify()


def test_a_waiting_stage_and_an_ag_ui_run_get_real_values_and_leave_none(
    transactional_db, cast, open_desk
):
    staged = open_desk("stage_routed")
    mask(staged.inbox)
    workflow.save(OPERATOR, staged.inbox, {"stages": [stage(show=["log"], write="result")]})
    waits = staged.pause({"amount": 5, "log": [TEXT]})
    staged.decide(staged.item(waits), {"choice": "deny", "text": "Not ⟦email·1⟧"})
    staged.deliver()
    assert staged.agent.state(waits)["values"]["result"] == ["denied", f"Not {EMAIL}"]
    with wire.serving() as server:
        desk = EndpointDesk(cast, server.url)
        mask(desk.inbox)
        state = {"type": "STATE_SNAPSHOT", "snapshot": {"note": TEXT}}
        server.will(state, wire.outcome(wire.confirmation("1", TEXT)))
        run = desk.start(state={"note": TEXT})
        server.will(wire.FINISHED)
        desk.answer(run, {"choice": "yes"})
        assert server.requests[-1]["state"] == {"note": TEXT}

    for item in Item.objects.all():
        erasure.erase(OPERATOR, item.pk)
    staged.sync()

    assert leaking_tables() == []
    assert list(Item.objects.values_list("status", flat=True)) == ["delivered"] * 2
    verifying.verify()


def test_an_unfinished_item_is_not_erased_nor_one_that_its_step_needs(cast, make_item, cli):  # noqa: F811
    done, sibling = finish(cast, make_item(PAYLOAD)), make_item(PAYLOAD)
    Item.objects.filter(pk=sibling.pk).update(thread=done.thread)
    api, pages = cast.admin.api(), cast.admin.client()

    assert "is still open" in cli.refusal("erase", str(sibling.pk))
    assert "same step" in api("POST", f"/items/{done.pk}/erase", {}).json()["detail"]
    Item.objects.filter(pk=sibling.pk).update(checkpoint_id="2")
    for status in UNFINISHED:
        Item.objects.filter(pk=sibling.pk).update(status=status)
        with pytest.raises(Conflict, match=f"Item {sibling.pk} .* Nothing was erased"):
            erasure.erase(OPERATOR, done.pk, whole_thread=True)
    assert pages.post(f"/items/{sibling.pk}/erase/").status_code == 409
    assert not Item.objects.exclude(erased_at=None).exists()

    assert pages.post(f"/items/{done.pk}/erase/").status_code == 303
    assert list(Item.objects.exclude(erased_at=None)) == [done]
    Item.objects.filter(pk=sibling.pk).update(status="superseded")
    response = api("POST", f"/items/{done.pk}/erase", {"thread": True})
    assert response.json() == {"erased": [done.pk, sibling.pk]}
    assert cli.run("erase", str(done.pk)) == f"Erased item {done.pk}.\n"
    events = AuditEvent.objects.filter(kind="item.erased").order_by("pk")
    assert [event.item_id for event in events] == [done.pk, sibling.pk]


def test_retention_erases_what_has_been_finished_for_long_enough(
    cast, inbox, make_item, monkeypatch
):
    with monkeypatch.context() as earlier:
        then = timezone.now() - timedelta(days=31)
        earlier.setattr(timezone, "now", lambda: then)
        old_start = start(inbox, "asked-nothing")
    recent_start = start(inbox, "asked-nothing-yet")
    old, recent = (finish(cast, make_item(PAYLOAD)) for _ in range(2))
    in_doubt = make_item(PAYLOAD)
    Item.objects.update(closed_at=timezone.now() - timedelta(days=31))
    Item.objects.filter(pk=recent.pk).update(closed_at=timezone.now() - timedelta(days=29))
    Item.objects.filter(pk=in_doubt.pk).update(status="unknown")
    retention.erase_due()
    assert not Item.objects.exclude(erased_at=None).exists()

    mask(inbox, retention_days=30)
    for _ in range(2):
        retention.erase_due()

    assert list(Item.objects.exclude(erased_at=None)) == [old]
    event = AuditEvent.objects.get(kind="item.erased")
    assert (event.actor, event.facts()["cause"]) == ("(worker)", "retention")
    starts = AuditEvent.objects.filter(pk__in=[old_start.pk, recent_start.pk]).order_by("pk")
    assert [each.content.read() for each in starts] == [{}, {"input": TEXT}]
    verifying.verify()


def test_a_rewind_marks_repeats_until_its_thread_is_erased_and_shows_no_digest(
    cast, inbox, make_item, monkeypatch
):
    mask(inbox, retention_days=30)
    old, waiting = finish(cast, make_item(PAYLOAD)), make_item()
    Item.objects.filter(pk=waiting.pk).update(thread=old.thread, checkpoint_id="2")
    digest = jsontext.digest(PAYLOAD)
    facts = {"thread": old.thread.key, "change": "1", "was_answered": False}
    with write_transaction():
        content = audit.keep({"answered": [digest]})
        event = audit.record(thread_events.REWIND, OPERATOR, inbox=inbox, content=content, **facts)
    assert digest not in str(masks.hide_content(event))

    later = timezone.now() + timedelta(days=31)
    monkeypatch.setattr(timezone, "now", lambda: later)
    retention.erase_due()
    assert list(Item.objects.exclude(erased_at=None)) == [old]
    assert repeats.asks_again(old.thread, "", PAYLOAD)

    Item.objects.filter(pk=waiting.pk).update(status="superseded")
    erasure.erase(OPERATOR, waiting.pk)
    assert AuditEvent.objects.get(pk=event.pk).content.read() == {}


def test_the_page_of_an_erased_items_thread_says_whose_copy_it_shows(open_desk, cast):
    desk = open_desk("ask")
    item = desk.item(thread := desk.pause({"payload": human_interrupt()}))
    decide(cast.reviewer.actor, item.pk, [Answer("accept")], None)
    desk.deliver()
    client, url = cast.admin.client(), f"/inboxes/{desk.inbox.slug}/threads/{thread}/"
    assert "own copy" not in client.get(url).text

    erasure.erase(cast.admin.actor, item.pk)

    assert "own copy, which was not" in client.get(url).text
