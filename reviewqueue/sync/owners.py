from dataclasses import dataclass

from django.db.models import QuerySet

from reviewqueue.database.queries import compiled_once
from reviewqueue.models import Inbox


@dataclass(frozen=True)
class Owners:
    """The inboxes of one deployment. A thread belongs to the most specific that matches."""

    by_target: dict[str, int]

    @classmethod
    def of(cls, deployment: str) -> "Owners":
        return cls(dict(_targets(deployment)))

    def owner(self, graph: str, assistant: str) -> int | None:
        targets = [target for target in (assistant, graph) if target] + [""]
        return next((self.by_target[each] for each in targets if each in self.by_target), None)


@compiled_once
def _targets(deployment: str) -> QuerySet[Inbox, tuple[str, int]]:
    return Inbox.objects.filter(deployment=deployment, removed_at=None).values_list("graph", "pk")
