"""Real decisions, and the figures that they must give, worked out by hand."""

import re
from dataclasses import astuple

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions.bulk import IN_BULK
from reviewqueue.decisions.decide import decide_on
from reviewqueue.decisions.recording import UNTIMED, Timing
from reviewqueue.delivery import recovery
from reviewqueue.insights.figures import Figures
from reviewqueue.models import Decision
from reviewqueue.policies.context import ItemContext
from reviewqueue.privacy import erasure
from reviewqueue.privacy.settings import mask_everything
from reviewqueue.questions.model import Answer
from tests.rig.cast import settle
from tests.rig.policies import add_policy

APPROVE, REJECT, EDIT = Answer("approve"), Answer("reject"), Answer("edit", {"amount": 750})


def calls(*names):
    allowed = ["approve", "edit", "reject"]
    return {
        "action_requests": [{"name": name, "args": {"amount": 800}} for name in names],
        "review_configs": [{"action_name": name, "allowed_decisions": allowed} for name in names],
    }


def press(person, item, *answers, timing=UNTIMED):
    context = ItemContext.load(person.actor, item.pk)
    return decide_on(context, answers, context.approvals.version, timing=timing)


def table(person, key):
    page = person.client().get("/insights/").text.partition(f'id="{key}-title"')[2]
    body = re.search("<tbody>(.*?)</tbody>", page.partition("</section>")[0], re.S)
    rows = body[1].split("</tr>")[:-1] if body else []
    return [" ".join(strip_tags(row).split()) for row in rows]


@pytest.fixture
def worked_case(cast, inbox, make_item):
    a, b = cast.reviewer, cast.colleague
    add_policy(inbox, "Two people", actions=["wire"], approvals=2)
    wire = make_item(calls("wire"))
    press(a, wire, APPROVE, timing=Timing(500))  # The edit replaces it.
    press(b, wire, EDIT, timing=Timing(90))
    press(a, wire, APPROVE, timing=Timing(1.5))
    press(a, make_item(calls("mail", "pay")), APPROVE, EDIT, timing=Timing(10))
    press(a, make_item(calls("mail", "pay", "pay")), APPROVE, APPROVE, REJECT, timing=Timing(40))
    press(a, make_item(calls("mail")), APPROVE, timing=Timing(2))
    press(a, make_item(calls("mail")), APPROVE, timing=IN_BULK)
    gone = press(b, make_item(calls("mail", "delete")), APPROVE, REJECT)
    settle(gone.deliveries.get(), "delivered")
    erasure.erase(OPERATOR, gone.item_id)


def test_each_part_counts_under_its_own_action_and_for_who_did_it(inbox, worked_case):
    figures = Figures([inbox.pk], 2, timezone.now().date())

    # Parts: all, accepted, edited, refused, other. Decisions: all, and with a disagreement.
    assert [astuple(each)[:8] for each in figures.by_action] == [
        ("mail", 4, 4, 0, 0, 0, 4, 0),
        ("pay", 3, 1, 1, 1, 0, 2, 2),
        ("(erased)", 2, 1, 0, 1, 0, 1, 1),
        ("wire", 1, 0, 1, 0, 0, 1, 1),
    ]
    assert [astuple(each)[:6] for each in figures.by_reviewer] == [
        ("reviewer-1", 8, 6, 1, 1, 0),
        ("reviewer-2", 3, 1, 1, 1, 0),
    ]


def test_only_admins_and_auditors_see_how_closely_another_person_read(cast, worked_case):
    first = [
        "reviewer-1 mail 4 3 10 s 25%",
        "reviewer-1 pay 2 2 25 s 0%",
        "reviewer-1 wire 1 1 1.5 s 0%",
    ]
    second = ["reviewer-2 (erased) 1 0 Not timed 0%", "reviewer-2 wire 1 1 1.5 min 0%"]

    assert table(cast.admin, "attention") == table(cast.auditor, "attention") == first + second
    assert (table(cast.reviewer, "attention"), table(cast.colleague, "attention")) == (
        first,
        second,
    )

    Decision.objects.filter(seconds_on_screen__lte=2).update(seconds_on_screen=None, in_bulk=None)
    assert table(cast.reviewer, "attention")[::2] == [
        "reviewer-1 mail 4 2 25 s 33% of 3",
        "reviewer-1 wire 1 0 Not timed Not recorded",
    ]


def test_an_item_that_was_reopened_counts_once_as_it_was_last_decided(cast, make_item):
    item = make_item(calls("pay"))
    failed = press(cast.reviewer, item, APPROVE).deliveries.get()
    settle(failed, "failed")
    recovery.reopen(cast.reviewer.actor, item.pk, failed.pk)
    last = press(cast.reviewer, item, REJECT)

    assert list(Decision.objects.concluding()) == [last]


def test_a_later_mask_covers_an_actions_name(cast, inbox, make_item):
    made = press(cast.reviewer, make_item(calls("mail ops@example.com")), APPROVE)
    settle(made.deliveries.get(), "delivered")

    mask_everything(OPERATOR, inbox)

    for key in ("actions", "attention"):
        [row] = table(cast.admin, key)
        assert "mail ⟦email" in row
