"""An inbox that masks: what is stored, searched, revealed and sent."""

from datetime import timedelta

import pytest
from django.utils import timezone

from reviewqueue.core.access import OPERATOR
from reviewqueue.core.masks import masks_for, masks_of
from reviewqueue.decisions.decide import FormChanged, decide
from reviewqueue.inboxes import members, rules
from reviewqueue.items import backlog, remasking
from reviewqueue.items.content import QuestionParser, shown_question
from reviewqueue.lib.errors import Invalid
from reviewqueue.masking.detection import Pattern
from reviewqueue.models import AuditEvent, Chosen, Delivery, Item, Thread
from reviewqueue.policies import updating
from reviewqueue.privacy import settings
from reviewqueue.questions.model import Answer, RawQuestion
from reviewqueue.queue.listing import Selection
from reviewqueue.threads import plans
from tests.cli.conftest import cli  # noqa: F401
from tests.privacy.planted import ARGS, CARD, EMAIL, PAYLOAD, PHONE, leaks, mask
from tests.rig.cast import change_status, human_interrupt, settle


def fresh(item):
    return Item.objects.select_related("inbox", "content").get(pk=item.pk)


def test_masked_answers_send_real_values_and_a_damaged_mask_sends_nothing(cast, inbox, make_item):
    mask(inbox)
    item, api = make_item(PAYLOAD), cast.reviewer.api()

    def edit(**args):
        body = {"answers": [{"choice": "edit", "args": args}], "version": item.version}
        return api("POST", f"/items/{item.pk}/decision", body)

    [problem] = edit(note=["⟦email·1"]).json()["problems"]
    assert (problem["part"], problem["field"], problem["path"]) == (0, "args", ["note", 0])
    assert not item.decisions.exists()

    shown = api("GET", f"/items/{item.pk}").json()["parts"][0]["args"]
    assert shown["waybill"] == "160-45872910"
    response = edit(**shown | {"note": "Call ⟦phone·1⟧", "to": shown["card"]})

    assert not leaks(response.text)
    [sent] = item.decisions.get().content.read()["resume"]
    assert sent["args"]["args"] == ARGS | {"note": f"Call {PHONE}", "to": CARD}


def test_the_list_to_send_again_masks_what_a_deployment_said(cast, inbox, make_item):
    mask(inbox)
    item = make_item(PAYLOAD)
    delivery = decide(OPERATOR, item.pk, [Answer("accept")], None).deliveries.get()
    settle(delivery, Delivery.State.FAILED, f"No such customer: {EMAIL}")

    page = cast.reviewer.client().get("/send-again/").text

    assert "No such customer" in page
    assert not leaks(page)


def test_a_late_answer_is_refused_without_quoting_what_is_masked(cast, inbox, make_item):
    mask(inbox)
    item = make_item(PAYLOAD)
    change_status(item, Item.Status.SUPERSEDED, f"The graph raised: no customer {EMAIL}")
    body = {"answers": [{"choice": "accept"}]}

    for response in (
        cast.reviewer.api()("POST", f"/items/{item.pk}/decision", body),
        cast.reviewer.client().get(f"/bulk/?verdict=approve&item={item.pk}"),
    ):
        assert "no customer" in response.text
        assert not leaks(response.text)


def test_search_cannot_confirm_a_masked_value(inbox, make_item, django_assert_num_queries):
    item = make_item(PAYLOAD)
    Thread.objects.update(key=f"customer {EMAIL}")

    def found(*queries):
        return [query for query in queries if Selection((inbox.pk,), words=query).page(1).ids]

    guesses = (EMAIL, "zanz", "quokka.example", "98450", "4111", "GB82", "ppwombat")
    assert found(*guesses) == list(guesses)
    mask(inbox)

    assert found(*guesses, "email 1", "customer", "160-45872910") == ["customer", "160-45872910"]
    item = fresh(item)
    with django_assert_num_queries(0):
        assert masks_of(item).hide(EMAIL) == "⟦email·1⟧"
        assert masks_for(item.inbox).hide(EMAIL) == "⟦email⟧"


def test_a_change_of_masking_reaches_every_item_even_after_a_crash(
    cast, inbox, make_item, monkeypatch
):
    rule = {"name": "Who", "when": "true", "choices": [{"each": "payload.to", "reply": "option"}]}
    taught = rules.save(OPERATOR, inbox, rule)
    decided, waiting = (make_item({"question": f"Tell {EMAIL}?", "to": [EMAIL]}) for _ in range(2))
    decide(cast.reviewer.actor, decided.pk, [Answer(EMAIL)], None)
    as_answered = shown_question(decided)
    rules.remove(OPERATOR, inbox, taught.pk)
    waiting = fresh(waiting)

    with monkeypatch.context() as crash, pytest.raises(ZeroDivisionError):  # noqa: PT012
        crash.setattr(remasking, "hide_titles", lambda inbox: 1 / 0)
        mask(inbox)
    page = cast.auditor.client().get("/inboxes/payments/personal-data/")
    assert "Updating masks in “Payments”: 0 of 2 done." in page.text
    updating.catch_up()

    assert fresh(decided).title == fresh(waiting).title == "Tell ⟦email·1⟧?"
    assert list(Chosen.objects.values_list("choice", "label")) == [("⟦email·1⟧", "⟦email·1⟧")]
    assert fresh(decided).version != decided.version  # That one was a bare digest of the payload.
    with pytest.raises(FormChanged):
        decide(cast.reviewer.actor, waiting.pk, [Answer("submit", value=1)], waiting.version)

    settings.save(OPERATOR, inbox, settings.Settings())
    assert shown_question(fresh(decided)) == as_answered
    assert (fresh(waiting).version, Chosen.objects.get().label) == (waiting.version, EMAIL)


def test_approvals_outlast_a_change_of_masking_but_not_one_of_the_form(cast, inbox, make_item):
    cast.admin.api()("POST", "/inboxes/payments/policies", {"name": "Two", "approvals": 2})
    kept, reworded = make_item(PAYLOAD), make_item({"to": EMAIL})
    decide(cast.reviewer.actor, kept.pk, [Answer("edit", {"note": PHONE})], None)
    decide(cast.reviewer.actor, reworded.pk, [Answer("submit", value=1)], None)
    rule = '{"name": "n", "when": "has(payload.to)", "choices": [{"id": "go", "reply": "1"}]}'
    inbox.rules.create(name="n", definition=rule)  # The items have yet to follow it.

    mask(inbox)

    api = cast.colleague.api()
    assert api("GET", f"/items/{reworded.pk}").json()["approvals"]["by"] == []
    seen = api("GET", f"/items/{kept.pk}").json()
    body = {"answers": seen["approvals"]["answers"], "version": seen["version"]}
    assert api("POST", f"/items/{kept.pk}/decision", body).json()["status"] == "decided"
    [sent] = kept.deliveries.get().decision.content.read()["resume"]
    assert sent["args"]["args"] == ARGS | {"note": PHONE}


def test_a_mask_in_one_proposal_never_stands_for_the_value_of_the_next(cast, inbox, make_item):
    mask(inbox)
    cast.admin.api()("POST", "/inboxes/payments/policies", {"name": "Two", "approvals": 2})
    item, api = make_item({"asks": "an address"}), cast.colleague.api()

    def propose(person, address):
        version = api("GET", f"/items/{item.pk}").json()["version"]
        decide(person.actor, item.pk, [Answer("submit", value=address)], version)

    propose(cast.reviewer, "first@example.com")
    seen = api("GET", f"/items/{item.pk}").json()
    propose(cast.admin, "second@example.com")

    for version in (seen["version"], None):
        body = {"answers": seen["approvals"]["answers"], "version": version}
        assert api("POST", f"/items/{item.pk}/decision", body).status_code == 409


def test_a_mask_cannot_reach_an_agent_in_a_rule_or_in_a_runs_input(inbox):
    rule = {"name": "n", "when": "true", "choices": [{"id": "go", "reply": "'⟦email·1⟧'"}]}

    with pytest.raises(Invalid, match="⟦email⟧ is a mask"):
        plans.read_input('{"to": "\\u27e6email\\u27e7"}')
    with pytest.raises(Invalid, match="⟦email·1⟧ is a mask"):
        rules.save(OPERATOR, inbox, rule)


def test_a_reveal_shows_the_title_too(cast, inbox, make_item):
    mask(inbox)
    item = make_item(f"Pay {EMAIL}? (yes/no)")
    assert EMAIL not in item.title
    assert EMAIL in cast.reviewer.api()("POST", f"/items/{item.pk}/reveal").json()["title"]


def test_a_reveal_is_recorded_and_is_for_one_person_one_item_and_a_while(
    cast, inbox, make_item, monkeypatch
):
    mask(inbox)
    item, other = make_item(PAYLOAD), make_item(PAYLOAD)
    api, pages = cast.reviewer.api(), cast.reviewer.client()

    def sees():
        return bool(leaks(api("GET", f"/items/{item.pk}").text))

    assert cast.auditor.api()("POST", f"/items/{item.pk}/reveal").status_code == 403
    assert "Reveal" not in cast.auditor.client().get(f"/items/{item.pk}/").text
    assert api("POST", f"/items/{item.pk}/reveal").json()["payload"] == PAYLOAD

    event = AuditEvent.objects.get(kind="item.revealed")
    assert (event.actor, event.item_id) == ("reviewer-1", item.pk)
    assert sees()
    assert EMAIL in pages.get(f"/items/{item.pk}/").text
    assert not leaks(pages.get(f"/items/{other.pk}/").text)
    assert not leaks(cast.colleague.client().get(f"/items/{item.pk}/").text)

    with monkeypatch.context() as later:
        then = timezone.now() + timedelta(minutes=11)
        later.setattr(timezone, "now", lambda: then)
        assert not sees()
    mask(inbox, allow_reveal=False)
    assert not sees()
    refused = cast.admin.api()("POST", f"/items/{item.pk}/reveal")
    assert (refused.status_code, "does not let anyone" in refused.text) == (403, True)
    mask(inbox)
    assert sees()
    members.remove(OPERATOR, inbox, "reviewer-1")
    assert not sees()


def test_a_rule_made_from_a_masked_item_works_on_real_values(cast, inbox, make_item):
    mask(inbox)
    item = make_item(f"{EMAIL} wants a refund")
    admin, url = cast.admin.client(), f"/items/{item.pk}/teach/"

    assert admin.post(f"{url}?preset=true_false", {"save": ""}).status_code == 303
    assert not leaks(inbox.rules.get().definition)
    another = RawQuestion("b@example.com wants a refund", node="ask")
    assert QuestionParser.of(inbox.pk).rule_for(another)

    rule = '{"name": "n", "when": "true", "choices": [{"id": "go", "reply": "\'⟦email·1⟧\'"}]}'
    assert not leaks(admin.post(url, {"json": rule}).text)
    assert admin.post(url, {"json": rule, "save": ""}).status_code == 303
    decision = decide(cast.reviewer.actor, item.pk, [Answer("go")], None)
    assert decision.content.read()["resume"] == EMAIL


def test_the_page_the_api_and_the_command_change_the_same_settings(cast, inbox, cli):  # noqa: F811
    admin, api, url = cast.admin.client(), cast.admin.api(), "/inboxes/payments/personal-data"
    form = {"mask": ["phone", "email"], "phone_country": "gb", "patterns": r"case: C\d:\d+"}
    refusals = [
        ({"patterns": "no colon"}, "a name and a colon"),
        ({"patterns": "Big Name: x"}, "needs another name"),
        ({"patterns": "x: ("}, "not a regular expression"),
        ({"patterns": "x: a*"}, "matches empty text"),
        ({"patterns": "x: ((a{999}){999}){999}"}, "too many repeats"),
        ({"phone_country": "XX"}, "two letters"),
        ({"retention_days": 0}, "1 to 36,500 days"),
    ]
    for wrong, message in refusals:
        response = admin.post(f"{url}/", form | wrong)
        assert (response.status_code, message in response.text) == (422, True), wrong

    for _ in range(2):
        assert admin.post(f"{url}/", form).status_code == 303
    assert api("PATCH", url, {"retention_days": 30}).json() == {
        "mask": ["email", "phone"],
        "patterns": [{"name": "case", "pattern": r"C\d:\d+"}],
        "phone_country": "GB",
        "allow_reveal": False,
        "retention_days": 30,
    }
    cli.run("personal-data", "payments", "--mask", "--patterns", "id=a=b", "--retention-days", "0")

    inbox.refresh_from_db()
    assert settings.of(inbox) == settings.Settings((), (Pattern("id", "a=b"),), "", False, None)
    assert AuditEvent.objects.filter(kind="inbox.personal_data_changed").count() == 3


def test_nothing_is_shown_unmasked_while_a_worker_catches_up(cast, inbox, make_item, monkeypatch):
    asked = human_interrupt(f"Write to {EMAIL}", {"to": EMAIL}, f"For {EMAIL}")
    first, *others = (make_item(asked) for _ in range(5))
    monkeypatch.setattr(backlog, "SECONDS_IN_A_REQUEST", 0)  # It stops after one item.

    mask(inbox)

    assert list(remasking.behind(inbox).order_by("pk")) == others
    client, api = cast.reviewer.client(), cast.reviewer.api()
    replies = [
        client.get("/?inbox=all"),
        client.get(f"/items/{others[0].pk}/"),
        client.get("/bulk/", {"verdict": "approve", "item": others[1].pk}),
        api("GET", f"/items/{others[2].pk}"),
        api("GET", "/items"),
    ]
    assert [(each.status_code, leaks(each.text)) for each in replies] == [(200, [])] * 5
    assert sum("Being masked…" in row for row in replies[0].context["rows"]) == 4
    assert fresh(first).title == fresh(others[3]).title == "Write to ⟦email·1⟧"
