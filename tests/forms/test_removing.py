"""A removal asks first, and names what follows."""

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions, rules, workflow
from reviewqueue.models import AuditEvent
from reviewqueue.notifications import channels
from reviewqueue.policies import assigning, groups
from reviewqueue.questions.model import Kind
from tests.delivery.stages.stages import stage
from tests.forms.pages import everything_stored, words
from tests.forms.table import REMOVALS
from tests.rig.cast import human_interrupt
from tests.rig.policies import add_policy
from tests.routes.reviewing import RULE


@pytest.mark.parametrize(("route", "subject"), REMOVALS.items())
def test_remove_is_a_link_to_a_page_that_asks(route, subject, admin, names):
    path, before = route.format(**names), everything_stored()

    page, asking = admin.get(subject.format(**names)), admin.get(path)

    assert f'href="{path}"' in page.text
    assert f'action="{path}"' not in page.text
    assert "Remove the " in asking.text
    assert everything_stored() == before


def test_a_policy_counts_the_open_items_that_lose_its_demands(admin, inbox, make_item):
    policy = add_policy(inbox, actions=["pay"], approvals=2)
    make_item(), make_item(), make_item(human_interrupt("email"))

    said = words(admin.get(f"/inboxes/payments/policies/{policy.pk}/remove/"))

    assert "It applies to 2 open items." in said
    assert "one reviewer can then decide alone" in said


def test_a_rule_counts_the_open_items_that_it_reads(admin, inbox, make_item):
    rule = rules.save(OPERATOR, inbox, RULE | {"when": "payload == 'Go?'"})
    make_item("Go?"), make_item("Stop?")

    assert "of 1 open item." in admin.get(f"/inboxes/payments/rules/{rule.pk}/remove/").text


def test_a_stage_counts_the_open_items_that_close(admin, inbox, make_item):
    stages = workflow.save(OPERATOR, inbox, {"stages": [stage(), stage(value="OTHER")]}).stages
    for asked in (each.ask({"amount": 5}) for each in stages):
        make_item(asked.payload, asked.response_schema, kind=Kind.STAGE)

    page = admin.get(f"/inboxes/payments/workflow/stages/{stages[0].id}/remove/")

    assert "It has 1 open item." in page.text


def test_a_group_names_its_items_and_the_channel_that_falls_silent(admin, inbox, make_item, cast):
    group = groups.add(OPERATOR, "Finance", ["reviewer-1"])
    assigning.assign(cast.admin.actor, make_item().pk, "", "Finance")
    channels.add(OPERATOR, inbox, "webhook", channels.Settings("Pager", inbox.url, only_for=group))

    said = words(admin.get(f"/groups/{group.pk}/remove/"))

    assert "It has 1 open item." in said
    assert "The channel “Pager” in “Payments”" in said


def test_an_admin_cannot_reset_their_own_account(admin):
    assert 'value="reset"' not in admin.get("/users/admin/").text

    refused = admin.post("/users/admin/", {"action": "reset"})

    assert (refused.status_code, "would sign you out" in refused.text) == (409, True)
    assert admin.get("/account/").status_code == 200


def test_a_removed_inbox_is_closed_to_its_former_members(cast, inbox, make_item):
    item, member, api = (
        make_item({"question": "Pay the zebra?"}),
        cast.reviewer.client(),
        cast.reviewer.api(),
    )
    decided = make_item(human_interrupt("zebra"))
    api("POST", f"/items/{decided.pk}/decision", {"answers": [{"choice": "accept"}]})
    assert "zebra" in member.get("/history/").text

    actions.remove(OPERATOR, inbox)

    events = AuditEvent.objects.count()
    assert member.get(f"/items/{item.pk}/").status_code == 404
    assert member.post(f"/items/{item.pk}/handle/", {"comment": "Hello"}).status_code == 404
    assert api("GET", f"/items/{item.pk}").status_code == 404
    assert AuditEvent.objects.count() == events
    for response in (member.get("/history/"), api("GET", "/items")):
        assert "zebra" not in response.text
    assert "zebra" in cast.auditor.client().get("/history/").text
    assert cast.auditor.client().get(f"/items/{item.pk}/").status_code == 200
