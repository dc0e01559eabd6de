"""What a channel is told of a decision. None of it is an agent's or a reviewer's own words."""

from collections.abc import Collection
from dataclasses import dataclass

from reviewqueue.audit.approvers import counted_names
from reviewqueue.models import Decision, Message

_WORDS: dict[str, str] = {Decision.Verdict.OTHER: "answered"}


@dataclass(frozen=True)
class Decided:
    action: str
    verdict: str  # Of what is sent.
    decided_by: list[str]
    reason_label: str | None

    @classmethod
    def of(cls, decision: Decision) -> "Decided":
        approvals = [*sorted(decision.completes.all(), key=lambda each: each.pk), decision]
        label = next((each.reason_label for each in approvals if each.reason_label), None)
        return cls(decision.action, decision.item_verdict, counted_names(approvals), label)

    @property
    def words(self) -> str:
        ended = self.action == Decision.Action.END_THREAD
        done = "thread ended" if ended else _WORDS.get(self.verdict, self.verdict)
        why = f" ({self.reason_label})" if self.reason_label else ""
        return f"{done} by {' and '.join(self.decided_by)}{why}"


def decided_in(message: Message, item_ids: Collection[int]) -> dict[int, Decided]:
    """By item id."""
    told = message.notices.filter(item__in=item_ids).values("decision")
    decisions = Decision.objects.filter(pk__in=told).order_by("pk").prefetch_related("completes")
    return {each.item_id: Decided.of(each) for each in decisions}
