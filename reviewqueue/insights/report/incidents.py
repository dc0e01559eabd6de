"""The report's lists: what went wrong, and who saw or erased personal data."""

from collections.abc import Callable, Iterator

from django.db.models import Count, F, Max, Min, QuerySet

from reviewqueue.audit.selection import CONTRADICTED
from reviewqueue.audit.wording import EventView, effects_in_words
from reviewqueue.core.access import WORKER
from reviewqueue.insights.report.scope import Cells, Scope, Table, each_of, minute
from reviewqueue.models import AuditEvent, Item

_ERASED = ("item.erased", "thread.erased")
_STATUSES = dict(Item.Status.choices)


def missed_deadlines(scope: Scope) -> Iterator[Table]:
    def cells(event: AuditEvent) -> Cells:
        return event.facts()["name"], _STATUSES[vars(event)["status"]]

    yield Table(
        "",
        "Each time that an item passed a policy's deadline with no decision.",
        ("When", "Inbox", "Item", "Policy", "Status now", "Event"),
        _rows(scope, scope.during(), "item.overdue", cells),
    )


def contradictions(scope: Scope) -> Iterator[Table]:
    def cells(event: AuditEvent) -> Cells:
        told = " ".join(filter(None, EventView(event).words.get("contradictions", ())))
        return [told or effects_in_words(event.facts()["effects"])]

    yield Table(
        "",
        "The agent took a decision, and then did something else. This is known only where the "
        "agent's thread shows it, or the agent reports it.",
        ("When", "Inbox", "Item", "What happened", "Event"),
        _rows(scope, scope.during(), CONTRADICTED, cells),
    )


def personal_data(scope: Scope) -> Iterator[Table]:
    columns, events = ("When", "Inbox", "Item", "By", "Event"), scope.during()
    yield Table(
        "Reveals",
        "Someone chose to see the personal data that an item's masks hide.",
        columns,
        _rows(scope, events, "item.revealed", lambda event: [event.actor]),
    )
    yield Table(
        "Erasures on request",
        "What the agent and reviewers wrote is gone. Who decided, when, and the verdict remain.",
        columns,
        _rows(scope, events.exclude(actor=WORKER.name), "item.erased", lambda event: [event.actor]),
    )
    routine = events.filter(kind__in=_ERASED, actor=WORKER.name).values_list("inbox_id")
    totals = routine.annotate(items=Count("item"), first=Min("at"), last=Max("at"))
    yield Table(
        "Erasures at the end of a retention period",
        "",
        ("Inbox", "Items", "First", "Last"),
        [
            (scope.name(inbox_id), items, minute(first), minute(last))
            for inbox_id, items, first, last in totals.order_by("first")
        ],
    )


def _rows(
    scope: Scope, events: QuerySet[AuditEvent], kind: str, cells: Callable[[AuditEvent], Cells]
) -> Iterator[Cells]:
    for event in each_of(events.annotate(title=F("item__title"), status=F("item__status")), kind):
        item = f"{event.item_id}: {vars(event)['title']}"
        yield minute(event.at), scope.name(event.inbox_id), item, *cells(event), f"#{event.pk}"
