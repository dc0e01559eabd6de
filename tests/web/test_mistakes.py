"""Pages refuse a mistake in a rule, a stage or a policy. The API saves it, with a warning."""

import json
from html import unescape

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import rules, workflow
from reviewqueue.items.badges import workflow_of
from reviewqueue.models import Policy, Rule
from reviewqueue.policies.definition import CONDITION_NAMES, parse_policy
from reviewqueue.policies.matching import match
from reviewqueue.questions import read
from reviewqueue.questions.model import RawQuestion
from tests.delivery.stages.stages import stage
from tests.policies.answering import ACCEPT, answer, status
from tests.rig.cast import human_interrupt

INBOX = "/inboxes/payments"
RULE = {"name": "Go", "when": "true", "choices": [{"id": "go", "reply": "'approved'"}]}
UNQUOTED = RULE | {"choices": [{"id": "go", "reply": "approved"}]}
SAID = (
    "uses the unknown name “approved”. The known names are payload, node, args, text and reviewer. "
    "If it is text, put it in quotes: 'approved'."
)
STAGE_FORM = {"name": "Check", "key": "stage", "value": "WAITING", "write": "log", "then": "run"}
STAGE_FORM |= {"id": "", "label": "Approve", "tone": "yes", "asks": "nothing", "reply": "true"}


def refusal(response):
    assert response.status_code == 422
    return unescape(response.text)


def test_every_page_that_saves_a_rule_refuses_an_unknown_name(cast, inbox, make_item):
    item, rule = make_item("Go?"), rules.save(OPERATOR, inbox, RULE)
    form = {"json": json.dumps(UNQUOTED), "save": ""}

    for page in (f"/items/{item.pk}/teach/", f"{INBOX}/rules/{rule.pk}/", f"{INBOX}/rules/import/"):
        assert SAID in refusal(cast.admin.client().post(page, form))
    assert rules.export(inbox) == [RULE]


def test_the_api_saves_a_rule_with_an_unknown_name_and_warns(cast, inbox):
    saved = cast.admin.api()("POST", f"{INBOX}/rules", UNQUOTED)

    assert saved.json()["warnings"] == [f'"choices[0].reply" {SAID}']
    assert Rule.objects.count() == 1


def test_the_stage_page_names_the_field_with_an_unknown_name(cast, inbox):
    form = STAGE_FORM | {"reply": "approved"}

    response = cast.admin.client().post(f"{INBOX}/workflow/stages/new/", form)

    assert f"“Value to write” of “Approve” {SAID}" in refusal(response)
    assert not workflow_of(inbox.pk).stages


def test_the_api_saves_a_stage_with_an_unknown_name_and_warns(cast, inbox):
    stages = [stage(choices=UNQUOTED["choices"])]

    saved = cast.admin.api()("PATCH", f"{INBOX}/workflow", {"stages": stages}).json()

    assert saved["stages"] == stages
    assert saved["warnings"] == [f'Stage “Check”: "choices[0].reply" {SAID}']


def test_the_policy_page_refuses_an_unknown_name(cast, inbox):
    form = {"name": "Red", "approvals": "2", "when": "colour == 'red'", "save": ""}

    said = refusal(cast.admin.client().post(f"{INBOX}/policies/new/", form))

    assert "“CEL expression” uses the unknown name “colour”. The known names are action," in said
    assert "args.colour" in said
    assert not Policy.objects.exists()


def test_a_policy_with_an_unknown_name_from_the_api_is_flagged_and_still_binds(cast, make_item):
    policy, item = {"name": "Red", "approvals": 2, "when": "colour == 'red'"}, make_item()

    [warning] = cast.admin.api()("POST", f"{INBOX}/policies", policy).json()["warnings"]
    answer(cast.reviewer, item, ACCEPT)

    assert "unknown name “colour”" in warning
    assert warning in unescape(cast.auditor.client().get(f"{INBOX}/policies/").text)
    assert status(item) == "open"


def test_every_name_that_a_condition_is_said_to_know_has_a_value():
    when = f"size([{', '.join(CONDITION_NAMES)}]) > 0"
    asked = RawQuestion(human_interrupt())

    found = match(
        parse_policy({"name": "P", "approvals": 2, "when": when}), asked, read(asked).question
    )

    assert (found.parts, found.doubt) == (1, "")


@pytest.mark.parametrize(
    ("typed", "stored"),
    [("true", True), ("False", False), ("-7", -7), ("007", "007"), ('"7"', "7"), ("'a'", "a")],
)
def test_a_stages_value_is_stored_as_what_it_reads_as(cast, inbox, typed, stored):
    cast.admin.client().post(f"{INBOX}/workflow/stages/new/", STAGE_FORM | {"value": typed})

    assert repr(workflow_of(inbox.pk).stages[0].value) == repr(stored)


@pytest.mark.parametrize("typed", ["null", "1.5"])
def test_a_value_that_no_stage_can_wait_for_is_refused(cast, inbox, typed):
    form = STAGE_FORM | {"value": typed}

    assert "put it in quotes" in refusal(
        cast.admin.client().post(f"{INBOX}/workflow/stages/new/", form)
    )


def test_a_stage_that_waits_for_the_text_true_shows_quotes_and_can_be_corrected(cast, inbox):
    [stored] = workflow.save(OPERATOR, inbox, {"stages": [stage(value="true")]}).stages
    browser, page = cast.admin.client(), f"{INBOX}/workflow/stages/{stored.id}/"

    assert 'value="&quot;true&quot;"' in browser.get(page).text
    browser.post(page, STAGE_FORM | {"value": "true"})

    assert workflow_of(inbox.pk).stages[0].value is True


def test_the_preview_marks_items_that_the_rule_matches_and_would_not_read(cast, inbox, make_item):
    rules.save(OPERATOR, inbox, RULE | {"name": "Older", "when": "has(payload.old)"})
    item, *_ = (make_item(each) for each in ({"n": 1}, {"old": 1, "n": 2}, {"other": 3}))
    form = {"json": json.dumps(RULE | {"title": "string(payload.n)"})}

    page = cast.admin.client().post(f"/items/{item.pk}/teach/", form).text

    assert "3 of the last 3" in page
    assert page.count("“Older” comes first") == page.count("would have no buttons") == 1
