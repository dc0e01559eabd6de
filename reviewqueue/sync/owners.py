from dataclasses import dataclass

from reviewqueue.models import Inbox


@dataclass(frozen=True)
class Owners:
    """The inboxes of one deployment. A thread belongs to the most specific that matches."""

    by_target: dict[str, int]

    @classmethod
    def of(cls, deployment: str) -> "Owners":
        inboxes = Inbox.objects.filter(deployment=deployment, removed_at=None)
        return cls(dict(inboxes.values_list("graph", "pk")))

    def owner(self, graph: str, assistant: str) -> int | None:
        targets = [target for target in (assistant, graph) if target] + [""]
        return next((self.by_target[each] for each in targets if each in self.by_target), None)
