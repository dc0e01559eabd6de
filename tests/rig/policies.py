"""Policies and groups, set up in a line."""

from datetime import timedelta

from django.db.models import F

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions import timers
from reviewqueue.models import Clock, Handling, Oversight
from reviewqueue.policies import actions, groups

TWO_STAGES = [{"group": "managers"}, {"group": "directors"}]


def add_policy(inbox, name="Policy", **terms):
    return actions.save(OPERATOR, inbox, {"name": name, **terms})


def add_managers_and_directors():
    """reviewer-1 is a manager, and reviewer-2 a director."""
    groups.add(OPERATOR, "managers", ["reviewer-1"])
    groups.add(OPERATOR, "directors", ["reviewer-2"])


def age_timers(**span):
    """As if that much time had gone by."""
    by = timedelta(**span)
    Clock.objects.update(
        **{name: F(name) - by for name in ("started_at", "missed_at", "claim_ends_at")}
    )
    Handling.objects.update(claimed_until=F("claimed_until") - by)
    Oversight.objects.update(
        **{name: F(name) - by for name in ("due_at", "wake_at", "spared_until")}
    )


def wait(**span):
    age_timers(**span)
    timers.fire_due()
