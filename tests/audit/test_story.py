"""An item's story, from the database and from an export."""

import json

import pytest
from django.db.models import F

from reviewqueue.audit import verifying
from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions import bulk
from reviewqueue.inboxes import rules
from reviewqueue.items import triage
from reviewqueue.models import Decision
from reviewqueue.policies import groups
from reviewqueue.privacy import erasure, revealing
from reviewqueue.privacy.settings import mask_everything
from reviewqueue.proof.entries import Fault
from tests.cli.conftest import cli  # noqa: F401
from tests.policies.answering import ACCEPT, IGNORE, answer, edit, told
from tests.rig.cast import change_status, human_interrupt, settle
from tests.rig.policies import TWO_STAGES, add_policy, wait

APPROVE = {"choice": "approve"}


def steps(person, item, kind=""):
    found = person.api()("GET", f"/items/{item.pk}/story").json()["steps"]
    return [each for each in found if each["kind"].startswith(kind)]


def decisions(person, item, *keys):
    return [tuple(each[key] for key in keys) for each in steps(person, item, "decision.made")]


def exported(cli, tmp_path, *filters):  # noqa: F811
    file = tmp_path / "record.jsonl"
    file.write_text(cli.run("audit", "export", *filters))
    return file


def press_accept(person, item, milliseconds):
    form = {"version": item.version, "send": "0"}
    person.client().post(f"/items/{item.pk}/answer/", form, headers={"On-Screen-Ms": milliseconds})


@pytest.fixture
def two_stage_payment(cast, open_desk):
    """Approved, taken back, escalated, approved again, edited, and approved as edited."""
    desk = open_desk("middleware")
    groups.add(OPERATOR, "managers", ["reviewer-1", "admin"])
    groups.add(OPERATOR, "directors", ["reviewer-2"])
    deadline = {"after": "4h", "escalate_to": "directors"}
    add_policy(desk.inbox, "Large", stages=TWO_STAGES, when="args.amount > 500", deadline=deadline)
    add_policy(desk.inbox, "Small", when="args.amount < 10", approvals=1)
    call = {"name": "pay", "args": {"to": "Harbour", "amount": 800}}
    thread = desk.pause({"tool_calls": [call]})
    item = desk.item(thread)
    answer(cast.admin, item, APPROVE)
    cast.admin.api()("DELETE", f"/items/{item.pk}/decision")
    wait(hours=5)
    triage.comment(cast.colleague.actor, item.pk, "Who has the invoice?")
    for person, given in [
        (cast.reviewer, APPROVE),
        (cast.colleague, edit(amount=750)),
        (cast.reviewer, APPROVE),
        (cast.colleague, APPROVE),
    ]:
        assert answer(person, item, given).status_code == 202
    desk.deliver()
    assert desk.agent.answers(thread) == [{"to": "Harbour", "amount": 750}]
    return item


def test_a_two_stage_payment_is_told_by_its_story_and_by_an_export_alone(
    cast,
    two_stage_payment,
    cli,  # noqa: F811
    tmp_path,
):
    item = two_stage_payment
    asked, edited = [{"to": "Harbour", "amount": 800}], [{"to": "Harbour", "amount": 750}]

    keys = ("actor", "shown", "choices", "changes", "verdict", "item_verdict", "counted")
    assert decisions(cast.auditor, item, *keys) == [
        ("admin", asked, ["approve"], [{}], "accepted", "accepted", False),
        ("reviewer-1", asked, ["approve"], [{}], "accepted", "accepted", False),
        ("reviewer-2", asked, ["edit"], [{"amount": 750}], "edited", "edited", False),
        ("reviewer-1", edited, ["approve"], [{}], "accepted", "edited", True),
        ("reviewer-2", edited, ["approve"], [{}], "accepted", "edited", True),
    ]
    assert cast.auditor.api()("GET", f"/items/{item.pk}").json()["verdict"] == "edited"
    texts = told(cast.auditor, item)
    remaining = iter(texts)
    for words in (
        "The agent asked.",
        "“Large” (version 1) says: For every action, when ",
        "It did not count: it was taken back.",
        "admin took back their approval.",
        "The deadline of the policy “Large” passed.",
        "assigned it to the group “directors”.",
        "reviewer-2 commented.",
        "It did not count: reviewer-2's different answer started the count again.",
        "reviewer-2 edited it over the API. It was not their turn to approve that value.",
        "reviewer-1 approved it with reviewer-2's edit",
        "That made 2 of 2 approvals: reviewer-1 and reviewer-2. It counted",
        "The agent took reviewer-2's decision.",
        "The action “pay” ran.",
    ):
        assert any(words in each for each in remaining), (words, texts)
    assert "Small" not in "".join(texts)
    [example] = cast.auditor.api()("GET", "/examples").json()["items"]
    assert example["decided_by"] == ["reviewer-1", "reviewer-2"]

    offline = cli.run("audit", "story", item.pk, exported(cli, tmp_path))

    bare = " ".join(offline.split())
    for step in steps(cast.auditor, item):
        assert all(sentence in bare for sentence in step["text"].split(". "))
    assert '"amount": 800}, answered “Approve edited”, changed {"amount": 750}' in bare
    assert bare.count('was given {"to": "Harbour", "amount": 750}, answered “Approve”') == 2
    assert "| Who has the invoice?" in offline
    assert "The chain is unbroken" in offline


@pytest.fixture
def edited_item(cast, inbox, make_item):
    add_policy(inbox, "Two people", approvals=2)
    item = make_item(human_interrupt("pay", {"amount": 800, "to": "ops@example.com"}))
    answer(cast.reviewer, item, ACCEPT)
    answer(cast.colleague, item, edit(amount=750))
    return item


@pytest.mark.parametrize("given", [ACCEPT, edit(amount=750)], ids=["accept", "the same edit"])
def test_agreeing_with_an_edit_is_not_editing(cast, edited_item, given):
    answer(cast.reviewer, edited_item, given)

    last = edited_item.decisions.latest("pk")
    assert (last.verdict, last.item_verdict) == ("accepted", "edited")
    assert last.labels == (["Accept"] if given == ACCEPT else ["Agreed to the edit"])
    page = cast.auditor.client().get(f"/history/{last.pk}/").text
    assert "750" in page.partition("as it was shown")[2].partition("Exactly what")[0]
    assert "800" not in page.partition("as it was shown")[2].partition("Exactly what")[0]


def test_undoing_a_colleagues_edit_is_an_edit_of_an_accepted_item(cast, edited_item):
    answer(cast.reviewer, edited_item, edit(amount=800))

    last = decisions(cast.auditor, edited_item, "changes", "verdict", "item_verdict")[-1]
    assert last == ([{"amount": 800}], "edited", "accepted")


def test_a_refusal_keeps_the_edit_that_was_on_screen(cast, edited_item):
    answer(cast.admin, edited_item, IGNORE)
    settle(edited_item.deliveries.get(), "delivered")

    found = decisions(cast.auditor, edited_item, "shown", "verdict", "counted")
    assert found[-1] == ([{"amount": 750, "to": "ops@example.com"}], "refused", True)
    assert "admin's decision was sent instead" in steps(cast.auditor, edited_item)[-3]["text"]


def test_what_was_shown_is_masked_and_then_erased(cast, inbox, edited_item):
    answer(cast.reviewer, edited_item, ACCEPT)
    settle(edited_item.deliveries.get(), "delivered")
    mask_everything(OPERATOR, inbox)

    [*_, ([shown],)] = decisions(cast.auditor, edited_item, "shown")
    assert shown == {"amount": 750, "to": "⟦email·1⟧"}
    assert "ops@" not in cast.auditor.client().get("/history/").text

    erasure.erase(OPERATOR, edited_item.pk)

    assert decisions(cast.auditor, edited_item, "shown", "choices", "verdict", "counted") == [
        (None, None, "accepted", False),
        (None, None, "edited", True),
        (None, None, "accepted", True),
    ]
    for path in ("/history/", f"/items/{edited_item.pk}/story/"):
        assert "750" not in cast.auditor.client().get(path).text.partition("<main")[2]
    assert verifying.verify().erased == 3


def test_the_story_says_what_was_masked_and_gives_none_of_it_away(cast, inbox, make_item):
    mask_everything(OPERATOR, inbox)
    add_policy(inbox, approvals=2, when="args.to == 'ops@example.com'")
    item = make_item(human_interrupt("pay", {"to": "ops@example.com"}))
    answer(cast.reviewer, item, ACCEPT)
    revealing.reveal(cast.colleague.actor, item.pk)
    answer(cast.colleague, item, ACCEPT)

    first, second = (text for (text,) in decisions(cast.auditor, item, "text"))

    assert "Its personal data was masked." in first
    assert "Its personal data was masked, and they had revealed it." in second
    assert "ops@" not in "".join(told(cast.auditor, item) + [e.body for e in item.events.all()])


def test_an_edit_stays_its_makers_after_they_take_back_their_approval(cast, inbox, make_item):
    add_policy(inbox, approvals=3)
    item = make_item()
    answer(cast.colleague, item, edit(amount=750))
    answer(cast.reviewer, item, ACCEPT)
    cast.colleague.api()("DELETE", f"/items/{item.pk}/decision")
    answer(cast.admin, item, ACCEPT)

    assert "admin approved it with reviewer-2's edit" in told(cast.auditor, item)[-1]


def test_an_approval_that_lapsed_with_the_form_is_blamed_on_nobody(cast, inbox, make_item):
    add_policy(inbox, approvals=2)
    item = make_item()
    answer(cast.reviewer, item, ACCEPT)
    choices = [{"id": "accept", "tone": "yes", "reply": "true"}]
    rules.save(OPERATOR, inbox, {"name": "Any", "when": "true", "choices": choices})
    answer(cast.colleague, item, ACCEPT)

    assert "the item's form changed afterwards" in decisions(cast.auditor, item, "text")[0][0]


def test_an_export_with_other_shown_arguments_tells_no_story(edited_item, cli, tmp_path):  # noqa: F811
    file = exported(cli, tmp_path)
    file.write_text(
        file.read_text().replace(r"\"shown\":[{\"amount\":800", r"\"shown\":[{\"amount\":80")
    )

    assert "contents" in cli.refusal("audit", "story", edited_item.pk, file)


def test_a_filtered_export_says_that_steps_may_be_missing(edited_item, cli, tmp_path):  # noqa: F811
    file = exported(cli, tmp_path, "--person", "reviewer-2")

    assert "Steps may be missing" in cli.run("audit", "story", edited_item.pk, file)
    assert "no event about item 999999" in cli.refusal("audit", "story", 999999, file)


def test_only_admins_and_auditors_see_another_persons_time_on_screen(cast, make_item):
    item = make_item()
    press_accept(cast.reviewer, item, "73219")
    pages = (
        f"/items/{item.pk}/story/",
        f"/history/{item.decisions.get().pk}/",
        "/history/export/?format=jsonl",
        "/history/export/?format=csv",
    )

    def sees(person):
        replies = [person.client().get(path) for path in pages]
        return [b"73.2" in each.getvalue() for each in replies]

    assert decisions(cast.auditor, item, "seconds_on_screen", "in_bulk") == [(73.2, False)]
    assert decisions(cast.colleague, item, "seconds_on_screen", "in_bulk") == [(None, None)]
    assert sees(cast.reviewer)[:2] == sees(cast.auditor)[:2] == [True, True]
    assert sees(cast.colleague) == [False] * 4
    assert b"73.2" in cast.auditor.client().get("/history/events/export/?format=jsonl").getvalue()


@pytest.mark.parametrize("reported", ["", "-5", "1e3", "٣", "9" * 40])
def test_a_time_that_makes_no_sense_is_not_recorded(cast, make_item, reported):
    item = make_item()
    press_accept(cast.reviewer, item, reported)

    assert item.decisions.get().seconds_on_screen is None


def test_a_bulk_decision_says_so(cast, make_item):
    item = make_item()
    [entry] = bulk.plan(cast.reviewer.actor, [item.pk], approve=True)
    bulk.carry_out(
        cast.reviewer.actor,
        "0" * 32,
        {item.pk: entry.version},
        approve=True,
        reason="",
        reason_labels={},
    )

    assert decisions(cast.auditor, item, "seconds_on_screen", "in_bulk") == [(None, True)]


@pytest.mark.parametrize(
    ("reported", "change"),
    [
        ("900", {"seconds_on_screen": F("seconds_on_screen") + 60}),
        ("", {"seconds_on_screen": 60}),
        ("", {"item_verdict": "edited"}),
    ],
)
def test_verify_catches_a_row_that_was_changed(cast, make_item, reported, change):
    press_accept(cast.reviewer, make_item(), reported)
    verifying.verify()
    Decision.objects.update(**change)

    with pytest.raises(Fault, match=r"[Dd]ecision \d+"):
        verifying.verify()


def test_an_item_that_nobody_decided_has_its_policies_a_dry_run_and_its_end(cast, inbox, make_item):
    add_policy(inbox, "Routine", automatic={"verdict": "approve", "dry_run": True})
    item = make_item()
    change_status(item, "superseded", "Someone answered it elsewhere.")

    _, applied, dry_run, closed = steps(cast.reviewer, item)

    assert applied["text"].startswith("The policy “Routine” applied.")
    assert dry_run["text"] == "In a dry run, the policy “Routine” says it would be approved."
    assert (closed["sequence"], closed["quotes"]) == (None, ["Someone answered it elsewhere."])


def test_a_policy_that_applies_in_doubt_says_why(cast, inbox, make_item):
    add_policy(inbox, approvals=2, when="args.total > 5")

    [applied] = steps(cast.reviewer, make_item(), "policy.applied")

    assert "The condition " in applied["text"]
    assert applied["text"].endswith("So the policy still applied.")


def test_every_event_about_an_item_links_to_its_story(cast, edited_item):
    client = cast.auditor.client()
    listing, story = client.get("/history/events/").text, f"/items/{edited_item.pk}/story/"

    for event in edited_item.events.all():
        assert f"{story}#event-{event.pk}" in listing
        assert f"{story}#event-{event.pk}" in client.get(f"/history/events/{event.pk}/").text
        assert f'id="event-{event.pk}"' in client.get(story).text


def test_an_agents_text_stays_text_in_the_story(cast, make_item, cli, tmp_path):  # noqa: F811
    odd = "<script>{who}\x1b[2J"
    item = make_item(human_interrupt(odd, {odd: odd}))
    answer(cast.reviewer, item, {"choice": "response", "text": odd}, reason=odd)

    page = cast.auditor.client().get(f"/items/{item.pk}/story/").text
    printed = cli.run("audit", "story", item.pk, exported(cli, tmp_path))

    assert "<script>" not in page
    assert "\x1b" not in page + printed
    assert json.dumps(odd)[1:-1] in printed


def test_a_question_without_arguments_is_told_without_empty_braces(cast, open_desk, cli, tmp_path):  # noqa: F811
    desk = open_desk("ask")
    item = desk.item(desk.pause({"payload": "Ship it?"}))
    answer(cast.admin, item, {"choice": "submit", "value": "today"})

    told_offline = cli.run("audit", "story", item.pk, exported(cli, tmp_path))

    assert 'entered "today"' in told_offline
    assert "{}" not in told_offline
