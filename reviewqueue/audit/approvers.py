"""Whose approvals counted, which only a decision's event says."""

from collections.abc import Sequence

from reviewqueue.models import AuditEvent, Decision


def counted_names(approvals: Sequence[Decision]) -> list[str]:
    """The last is the decision that was sent. Someone who edited out of turn is not named."""
    last = approvals[-1]
    if len(approvals) == 1:
        return [last.actor]
    event = AuditEvent.objects.filter(content=last.content_id).only("body").first()
    counted = event.facts().get("approvals", {}).get("by") if event else None
    return counted or list(dict.fromkeys(each.actor for each in approvals))
