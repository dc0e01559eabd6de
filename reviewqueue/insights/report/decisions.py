"""The report's counts: what people decided, what policies did, and how that was checked."""

from collections.abc import Iterator

from django.db.models import Count, Min

from reviewqueue.insights import rates
from reviewqueue.insights.rates import Rates
from reviewqueue.insights.report import rights
from reviewqueue.insights.report.scope import Cells, Scope, Table
from reviewqueue.models import AuditEvent, Decision
from reviewqueue.policies.agreement import agreement

_VERDICTS = ("Parts", "Accepted", "Edited", "Refused", "Other")


def by_people(scope: Scope) -> Iterator[Table]:
    yield Table(
        "By action",
        "The final answers, compared with what the agent asked. Each part of an item counts under "
        "its own action. Accepted means unchanged, and other is a reply or a picked option.",
        ("Action", "Inbox", *_VERDICTS),
        [
            (each.name, scope.name(each.inbox_id), *_cells(each))
            for each in rates.by_action(scope.period)
        ],
    )
    unsent = scope.period.within(Decision.objects.filter(outcome=Decision.Outcome.NOT_SENT))
    yield Table(
        "By person",
        "How each person answered what they were shown. Each of several approvals counts, and "
        "agreeing with a colleague's edit is accepting. No table counts decisions that were taken "
        f"back, replaced or otherwise never sent: there were {unsent.count():,}.",
        ("Person", *_VERDICTS),
        [(each.name, *_cells(each)) for each in rates.by_actor(scope.period)[0]],
    )


def by_policies(scope: Scope) -> Iterator[Table]:
    yield Table(
        "By policy",
        "No person decided these. They include the default answers that follow a missed deadline.",
        ("Policy", "Inbox", "Action", *_VERDICTS),
        [
            (_policy(actor), scope.name(each.inbox_id), each.name, *_cells(each))
            for actor, each in rates.automatic(scope.period)
        ],
    )
    about = (
        "The last column is the highest likely rate at which people disagree with the policy: the "
        "exact one-sided 95% bound. An edit is a disagreement."
    )
    columns = ("Policy", "Inbox", "Items", "Decided by people", "Same answer", "Bound")
    yield Table(
        "Spot checks",
        f"Items that a policy could have decided, and held back for a person. {about}",
        columns,
        _checks(scope, "policy.spot_check"),
    )
    yield Table(
        "Dry runs",
        "Items that people decided while a policy was on trial. The bound is as above.",
        columns,
        _checks(scope, "policy.dry_run"),
    )


def _checks(scope: Scope, kind: str) -> Iterator[Cells]:
    """Against the answer that the policy had then. It may since have been changed or removed."""
    events, versions = scope.during().filter(kind=kind), rights.policy_versions(scope)
    groups = events.values_list("actor", "inbox_id").annotate(
        items=Count("item", distinct=True), first=Min("pk")
    )
    for actor, inbox_id, items, first in groups.order_by("first"):
        facts = AuditEvent.objects.get(pk=first).facts()
        saved = AuditEvent.objects.get(pk=versions[facts["policy"], facts["version"]])
        definition, named = rights.saved_definition(saved), (_policy(actor), scope.name(inbox_id))
        if not (definition and definition.automatic):
            yield *named, items, "Unknown", "Unknown", "Unknown"
            continue
        decided = Decision.objects.concluding().filter(
            item__in=events.filter(actor=actor, inbox=inbox_id).values("item"),
            created_at__lte=scope.period.end,
        )
        found = agreement(kind, decided, definition.automatic.answer)
        yield *named, items, found.decided, found.agreed, found.bound


def _cells(each: Rates) -> Cells:
    return each.total, each.accepted, each.edited, each.refused, each.other


def _policy(actor: str) -> str:
    return actor.removeprefix("(policy ").removesuffix(")")
