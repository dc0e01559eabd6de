"""Events in the words that pages use."""

from dataclasses import dataclass

from reviewqueue.models import AuditEvent

_HEADLINES = {
    "decision.made": "Decided",
    "delivery.sending": "Sending to the agent",
    "delivery.delivered": "Delivered",
    "delivery.not_sent": "Not sent",
    "delivery.failed": "Failed",
    "delivery.unknown": "May not have arrived",
    "delivery.sent_again": "Queued to send again",
    "item.reopened": "Question reopened",
    "item.closed": "Question closed",
    "item.claimed": "Claimed",
    "item.released": "Claim released",
    "item.assigned": "Assignment changed",
    "item.snoozed": "Snoozed",
    "item.woken": "Snooze ended",
    "item.commented": "Comment added",
    "thread.stop_requested": "Asked to stop a run",
    "thread.resume_requested": "Asked to resume a run",
    "thread.rewind_requested": "Asked to rewind a thread",
    "thread.start_requested": "Asked to start a run",
    "thread.delete_requested": "Asked to delete a thread",
    "thread.change_done": "Thread changed as asked",
    "thread.change_not_done": "Thread not changed",
    "thread.change_unknown": "Thread may have changed",
    "inbox.imported": "Imported from Agent Inbox",
    "user.password_set": "Password chosen",
    "token.created": "API token created",
    "token.revoked": "API token revoked",
}


@dataclass(frozen=True)
class Told:
    event: AuditEvent

    @property
    def headline(self) -> str:
        """Kinds such as inbox.added read well as they are."""
        kind = self.event.kind
        return _HEADLINES.get(kind) or kind.replace(".", " ").replace("_", " ").capitalize()

    @property
    def subject(self) -> str:
        event, facts = self.event, self.event.facts()
        if event.item:
            return event.item.title
        if "rule" in facts:
            rule = event.content.read().get("rule", {}) if event.content else {}
            return str(rule.get("name", f"Rule {facts['rule']}"))
        return str(facts.get("user") or (event.inbox.name if event.inbox else ""))

    @property
    def cause(self) -> str:
        content = self.event.content if self.event.kind.startswith("delivery.") else None
        return str(content.read().get("cause", "")) if content else ""
