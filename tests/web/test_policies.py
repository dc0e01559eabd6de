import json
import re

import pytest
from django.http import QueryDict
from django.utils.html import strip_tags

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions.decide import end_thread
from reviewqueue.models import Policy
from reviewqueue.policies import actions, groups
from reviewqueue.policies.definition import parse_policy
from reviewqueue.privacy.settings import mask_everything
from reviewqueue.web.policy_form import PolicyForm
from tests.policies.answering import ACCEPT, IGNORE, answer, edit
from tests.policies.test_definition import STAGED
from tests.rig.cast import human_interrupt

POLICIES = "/inboxes/payments/policies/"
NEW = f"{POLICIES}new/"


@pytest.fixture
def admin(cast):
    return cast.admin.client()


def words(response):
    return " ".join(strip_tags(response.text).split())


def test_the_preview_matches_real_values_shows_masks_and_sets_failures_apart(
    admin, inbox, make_item
):
    mask_everything(OPERATOR, inbox)
    match, _, failure, _ = (
        make_item(human_interrupt(action, args))
        for action, args in [
            ("pay", {"to": "ops@example.com", "amount": "1200.50"}),
            ("pay", {"to": "ops@example.org", "amount": 1200}),
            ("pay", {"to": "desk@example.com"}),
            ("refund", {"to": "ops@example.com", "amount": 1200}),
        ]
    )
    typed = {
        "actions": ["pay"],
        "argument": ["amount", "to", ""],
        "comparison": ["more", "ends", "more"],
        "value": ["1000", ".com", ""],
    }

    response = admin.post(NEW, typed)
    preview = response.context["preview"]

    assert [hit.item for hit in preview.matched] == [match]
    assert [hit.item for hit in preview.doubtful] == [failure]
    assert "1 of the last 4 would match" in words(response)
    assert "reads the key &quot;amount&quot;, which is not there" in response.text
    assert preview.suggested_arguments == ["amount", "to", "graph"]
    # This cause would quote the address.
    quoting = admin.post(NEW, {"when": "args[args.to] == 1"})
    assert "reads the key &quot;⟦email" in quoting.text
    assert "@example" not in response.text + quoting.text
    mistyped = admin.post(NEW, typed | {"automatic": "choice", "automatic_choice": "acept"})
    assert "It does not offer the policy" in mistyped.text
    assert "This is not a dry run" in mistyped.text
    assert not Policy.objects.exists()


def test_rows_are_added_and_removed_and_a_refusal_keeps_them_without_javascript(admin, inbox):
    rows = {"argument": ["a", "b"], "comparison": ["is", "less"], "value": ["x", "ten"]}

    def arguments(response):
        return re.findall(r'name="argument" value="(\w*)"', response.text)

    assert arguments(admin.post(NEW, rows | {"add": "condition"})) == ["a", "b", ""]
    assert arguments(admin.post(NEW, rows | {"drop": "condition-1"})) == ["b"]
    for typed, cause in [
        (rows, "“b is less than” needs a number"),
        ({"after": "soon"}, "“Due after” must be whole seconds"),
        ({"approvals": "two"}, "Enter a whole number"),
        ({"when": "a\0"}, "Null characters"),
        ({"group": "", "count": "0"}, "must be a whole number from 1"),
        ({"automatic": "choice"}, "Give the id of the choice"),
        ({"automatic": "approve", "approvals": 2}, "cannot both"),
        ({}, "does nothing"),
    ]:
        refusal = admin.post(NEW, {"name": "A", "save": ""} | typed)
        assert (refusal.status_code, cause in refusal.text) == (422, True), typed
        assert arguments(refusal) == typed.get("argument", [])
    assert not Policy.objects.exists()


def test_the_form_gives_back_whatever_policy_it_was_shown(inbox):
    for name in ("Managers", "Directors"):
        groups.add(OPERATOR, name, [])
    automatic = {"choice": "y", "text": "One.\nTwo.", "spot_check": 0.125}
    for definition in [
        STAGED,
        {"name": "A", "when": "true ||\nfalse", "automatic": automatic, "assign_to": "outsider"},
        {"name": "B", "actions": ["a, b"], "bar_starter": True, "deadline": {"after": 90}},
    ]:
        terms = parse_policy(definition)
        shown, posted = PolicyForm(None, inbox, terms), QueryDict(mutable=True)
        for field in shown:
            value = field.value()
            values = value if isinstance(value, list) else [value]
            sent = [str(each) for each in values if each is not None and each is not False]
            posted.setlist(field.name, [each.replace("\n", "\r\n") for each in sent] or [""])
        posted.setlist("actions", list(terms.actions))
        for column in ("argument", "comparison", "value"):
            posted.setlist(column, [getattr(row, column) for row in shown.rows])
        posted.setlist("group", [stage.group for stage in shown.stages])
        posted.setlist("count", [str(stage.approvals) for stage in shown.stages])

        assert parse_policy(PolicyForm(posted, inbox, terms).definition()) == terms


def test_a_dry_run_and_its_spot_checks_say_how_often_people_agreed(cast, admin, inbox, make_item):
    assert admin.get(NEW).context["form"]["dry_run"].value() is True
    typed = {"name": "Small", "automatic": "approve", "spot_check": "100", "save": ""}
    admin.post(NEW, typed | {"dry_run": "on", "other_actions": "pay"})
    policy = Policy.objects.get()
    for given in (ACCEPT, ACCEPT, edit(amount=6), IGNORE):
        answer(cast.reviewer, make_item(), given)
    end_thread(cast.reviewer.actor, make_item().pk, None)
    answer(cast.reviewer, make_item(human_interrupt("refund")), ACCEPT)
    admin.post(f"{POLICIES}{policy.pk}/", typed | {"actions": ["pay"]})
    answer(cast.reviewer, make_item(), ACCEPT)
    make_item()

    page = cast.auditor.client().get(POLICIES)

    assert "Dry run: people gave the same answer in 2 of 5 (40%)." in page.text
    assert "(40%). At 95% confidence, they would disagree with at most 92.4%." in page.text
    assert "(100%). At 95% confidence, they would disagree with at most 95%." in page.text
    assert "Spot checks: people gave the same answer in 1 of 1 (100%)." in page.text
    assert "For pay: approved automatically, with 100% held back for a person." in page.text
    assert "Edit" not in words(page)
    definition = json.loads(Policy.objects.get().definition)
    by_choice = definition | {"automatic": {"choice": "ignore", "dry_run": True}}
    actions.save(OPERATOR, inbox, by_choice, policy)
    assert "Dry run: people gave the same answer in 1 of 5 (20%)." in admin.get(POLICIES).text


def test_a_reason_for_ending_a_thread_is_shown_if_a_decision_overtook_it(cast, make_item):
    item = make_item()
    answer(cast.colleague, item, ACCEPT)

    refused = cast.reviewer.client().post(f"/items/{item.pk}/end/", {"reason": "Wrong depot"})

    assert "What you had entered Your wordsWrong depot" in words(refused)
