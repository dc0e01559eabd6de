"""Which rows an item has around it, read with the item, so that no query goes looking for none."""

from dataclasses import dataclass, fields
from typing import Any, Self

from django.db.models import Exists, OuterRef, QuerySet

from reviewqueue.db.expressions import unindexed
from reviewqueue.models import (
    AuditEvent,
    Badge,
    Decision,
    Item,
    PendingItem,
    Policy,
    Presence,
    Rule,
)


@dataclass(frozen=True)
class Related:
    """False where there were none as the item was read. True only means that there may be some."""

    decisions: bool = True
    other_items: bool = True  # Of its thread.
    rules: bool = True
    policies: bool = True
    comments: bool = True
    badges: bool = True
    onlookers: bool = True
    backlog: bool = True  # Changes of settings that have not reached it.

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(*(getattr(item, f"has_{each.name}") for each in fields(cls)))


def with_related(items: QuerySet[Item], user_id: int) -> QuerySet[Any]:
    item, inbox = OuterRef("pk"), OuterRef("inbox_id")
    events = AuditEvent.objects.filter(item=item).alias(what=unindexed("kind"))
    annotated: QuerySet[Any] = items.annotate(
        has_decisions=Exists(Decision.objects.filter(item=item)),
        has_other_items=Exists(Item.objects.filter(thread=OuterRef("thread_id")).exclude(pk=item)),
        has_rules=Exists(Rule.objects.filter(inbox=inbox)),
        has_policies=Exists(Policy.objects.filter(inbox=inbox)),
        has_comments=Exists(events.filter(what="item.commented")),
        has_badges=Exists(Badge.objects.filter(item=item)),
        has_onlookers=Exists(Presence.objects.filter(item=item).exclude(user=user_id)),
        has_backlog=Exists(PendingItem.objects.filter(item=item)),
    )
    return annotated
