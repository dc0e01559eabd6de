from datetime import timedelta

from django.utils import timezone

from reviewqueue.core.access import OPERATOR
from reviewqueue.core.delegates import stand_in
from reviewqueue.models import Absence
from reviewqueue.policies import groups
from tests.policies.answering import ACCEPT, answer
from tests.rig.policies import add_policy


def away(person, delegate, **when):
    Absence.objects.update_or_create(
        user=person.user, defaults={"delegate": delegate and delegate.user, **when}
    )


def test_a_delegate_stands_in_only_during_the_absence_and_where_they_may_decide(cast, make_item):
    item, user, now = make_item(), cast.reviewer.user, timezone.now()
    assert stand_in(user, item) == user
    away(cast.reviewer, cast.colleague, starts_at=now + timedelta(hours=1))
    assert stand_in(user, item) == user
    away(cast.reviewer, cast.colleague, starts_at=now)
    assert stand_in(user, item) == cast.colleague.user
    away(cast.colleague, cast.admin)
    assert stand_in(user, item) == cast.admin.user
    for unable in (cast.reviewer, cast.outsider, cast.auditor, None):
        away(cast.colleague, unable)
        assert stand_in(user, item) is None
    away(cast.reviewer, None, ends_at=now)
    assert stand_in(user, item) == user


def test_a_delegate_must_be_one_whose_approval_is_next(cast, inbox, make_item):
    managers = groups.add(OPERATOR, "managers", ["reviewer-1"])
    add_policy(inbox, stages=[{"group": "managers", "approvals": 2}])
    item = make_item()
    away(cast.reviewer, cast.colleague)
    assert stand_in(cast.reviewer.user, item) is None
    groups.set_member(OPERATOR, managers.pk, "reviewer-2", True)
    assert stand_in(cast.reviewer.user, item) == cast.colleague.user
    answer(cast.colleague, item, ACCEPT)
    assert stand_in(cast.reviewer.user, item) is None
