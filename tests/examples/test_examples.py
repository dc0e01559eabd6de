import json
import tracemalloc
from datetime import timedelta

import pytest
from django.utils import timezone

from reviewqueue.api.examples import ExampleOut
from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions import decide
from reviewqueue.examples import exporting
from reviewqueue.models import AuditEvent, Decision
from reviewqueue.privacy import erasure, settings
from reviewqueue.questions.model import Answer
from tests.examples.steps import ACCEPT, IGNORE, answer, deliver, edit, examples, fields, tool_calls
from tests.rig.cast import add_inbox, human_interrupt
from tests.rig.policies import add_policy, wait


def test_an_edit_that_a_colleague_accepts_is_one_edited_example(
    cast, inbox, make_item, with_reasons
):
    add_policy(inbox, approvals=2)
    item = make_item(human_interrupt("pay", {"to": "Acme", "amount": 800}))
    answer(cast.admin, item, ACCEPT)
    answer(cast.colleague, item, edit(amount=750), reason_label="Wrong amount")
    answer(cast.reviewer, item, ACCEPT)
    deliver()

    [example] = examples(cast.reviewer)

    assert (
        ExampleOut(**example).model_fields_set == example.keys() == ExampleOut.model_fields.keys()
    )
    assert example["args"] == {"to": "Acme", "amount": 800}
    assert example["final_args"] == {"to": "Acme", "amount": 750}
    assert example["decided_by"] == ["reviewer-2", "reviewer-1"]
    assert (example["verdict"], example["reason"]) == ("edited", "Wrong amount")
    assert (
        "The reason was “Wrong amount”"
        in cast.auditor.client().get(f"/items/{item.pk}/story/").text
    )


def test_each_part_has_its_own_verdict(cast, make_item, with_reasons):
    item = make_item(tool_calls("pay", "refund", "wire"))
    answers = {"choice": "approve"}, edit(amount=1), {"choice": "reject", "text": "No"}
    answer(cast.reviewer, item, *answers, reason_label="Already paid")
    deliver()

    assert fields(examples(cast.auditor), "action", "verdict", "final_args", "text", "reason") == [
        ("pay", "accepted", {"amount": 800}, None, None),
        ("refund", "edited", {"amount": 1}, None, None),
        ("wire", "refused", None, "No", "Already paid"),
    ]


def test_a_reply_or_a_form_gives_what_was_sent(cast, make_item):
    answer(cast.reviewer, make_item(), {"choice": "response", "text": "Which?"}, reason="Unclear")
    form = make_item("When?", {"type": "object", "properties": {"days": {"type": "integer"}}})
    answer(cast.reviewer, form, {"choice": "submit", "value": {"days": 3}})
    deliver()

    found = examples(cast.reviewer)

    assert fields(found, "verdict", "final_args", "text", "value", "reason") == [
        ("other", None, "Which?", None, "Unclear"),
        ("other", None, None, {"days": 3}, None),
    ]
    assert "When?" in (found[1]["title"], found[1]["description"])


def test_only_what_people_answered_and_was_delivered_counts(cast, inbox, make_item):
    for state in ("failed", "unknown", "not_sent"):
        answer(cast.reviewer, make_item(), ACCEPT)
        deliver(state)
    decide.end_thread(cast.reviewer.actor, make_item().pk, None)
    kept = answer(cast.reviewer, make_item(), IGNORE)
    deliver()
    answer(cast.reviewer, make_item(), ACCEPT)

    assert fields(examples(cast.admin), "item") == [(kept.item_id,)]


def test_a_policys_answer_is_no_example(cast, inbox, make_item):
    add_policy(inbox, automatic={"verdict": "approve"})
    make_item()
    wait(seconds=1)
    deliver()

    assert Decision.objects.get().outcome == "delivered"
    assert examples(cast.admin) == []


def test_masks_that_were_switched_on_later_apply(cast, inbox, make_item):
    asked = human_interrupt("mail", {"to": "old@example.com", "n": 1}, "For old@example.com")
    answer(
        cast.reviewer, make_item(asked), edit(to="new@example.com"), reason="By boss@example.com"
    )
    answer(cast.reviewer, make_item(asked), {"choice": "response", "text": "Try new@example.com"})
    answer(
        cast.reviewer,
        make_item({"who": "old@example.com"}),
        {"choice": "submit", "value": ["a@example.com"]},
    )
    deliver()
    settings.mask_everything(OPERATOR, inbox)

    found = examples(cast.admin)

    assert len(found) == 3
    assert "example.com" not in json.dumps(found)
    assert fields(found, "args", "final_args")[0] == (
        {"to": "⟦email·1⟧", "n": 1},
        {"to": "⟦email⟧", "n": 1},
    )


def test_an_erased_item_is_left_out(cast, make_item):
    gone, kept = (answer(cast.reviewer, make_item(), ACCEPT) for _ in range(2))
    deliver()
    erasure.erase(OPERATOR, gone.item_id)

    assert fields(examples(cast.admin, "?limit=1"), "item") == [(kept.item_id,)]


def test_people_get_only_their_own_inboxes(cast, make_item):
    answer(cast.reviewer, make_item(), ACCEPT)
    deliver()

    assert examples(cast.outsider) == []
    assert cast.outsider.client().get("/examples/export/").getvalue() == b""
    assert cast.outsider.api()("GET", "/examples?inbox=payments").status_code == 404


def test_filters(cast, make_item):
    other = add_inbox("other", "https://other.invalid")
    old = answer(cast.reviewer, make_item(human_interrupt("refund")), ACCEPT)
    refused = answer(cast.reviewer, make_item(), IGNORE)
    elsewhere = answer(cast.reviewer, make_item(inbox=other), ACCEPT)
    deliver()
    Decision.objects.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(days=9))
    wanted = {
        "action=refund": [old],
        "verdict=refused": [refused],
        "inbox=other": [elsewhere],
        f"since={timezone.now().date() - timedelta(days=1)}": [refused, elsewhere],
        "inbox=&action=&verdict=&since=": [old, refused, elsewhere],
    }

    for query, made in wanted.items():
        assert fields(examples(cast.admin, f"?{query}"), "item") == [(d.item_id,) for d in made]


@pytest.mark.parametrize("query", ["verdict=approved", "since=soon", "cursor=x"])
def test_a_bad_filter_is_named_and_not_recorded(cast, query):
    reply = cast.admin.api()("GET", f"/examples?{query}")

    assert reply.status_code == 422
    assert query.partition("=")[0] in reply.json()["detail"]
    assert not AuditEvent.objects.filter(kind="examples.exported").exists()


def test_pages_the_download_and_the_command_agree(cast, make_item, cli, monkeypatch):
    monkeypatch.setattr(exporting, "WINDOW", 2)
    for _ in range(2):
        item = make_item(tool_calls(*"abc") | {"note": "\0\ud83d"})
        answer(cast.reviewer, item, *[edit(amount="é\u2028\n")] * 3)
    deliver()
    api, paged, cursor = cast.reviewer.api(), [], ""

    while cursor is not None:
        page = api("GET", f"/examples?limit=2&cursor={cursor}").json()
        paged, cursor = paged + page["items"], page["next_cursor"]
    printed = cli.run("examples", "export", "--inbox", "payments")

    assert [each["action"] for each in paged] == list("abcabc")
    assert list(map(json.loads, printed.splitlines())) == paged
    assert cast.reviewer.client().get("/examples/export/").getvalue().decode() == printed


def test_each_export_is_on_the_record_without_typed_text(cast, inbox, cli):
    examples(cast.reviewer, "?inbox=payments&action=someone@example.com")
    cast.auditor.client().get("/examples/export/?since=2030-01-01")
    cli.run("examples", "export")

    events = AuditEvent.objects.filter(kind="examples.exported").order_by("pk")
    assert [(each.actor, each.facts()["filter"]) for each in events] == [
        ("reviewer-1", {"inbox": "payments", "action": True}),
        ("auditor", {"since": "2030-01-01"}),
        ("(command line)", {}),
    ]


def test_large_decisions_are_not_held_together(cast, make_item, monkeypatch):
    monkeypatch.setattr(exporting, "BATCH_CHARACTERS", 100_000)
    monkeypatch.setattr(exporting, "CHUNK", 1)

    def peak_with(more):
        for _ in range(more):
            item = make_item(human_interrupt(args={"text": "x" * 50_000}))
            decide.decide(cast.reviewer.actor, item.pk, [Answer("accept")], None)
        deliver()
        tracemalloc.start()
        size = sum(map(len, exporting.Export(OPERATOR, exporting.Filters()).chunks()))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert size > more * 100_000
        return peak

    assert peak_with(3) * 1.5 > peak_with(9)
