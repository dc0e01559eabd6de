"""Events in the words that pages use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reviewqueue.audit.selection import EFFECT_KINDS
from reviewqueue.core import masks
from reviewqueue.models import AuditEvent

FAMILIES = {
    "decision": "Decisions",
    "delivery": "Deliveries",
    "effect": "Effects",
    "item": "Items",
    "thread": "Threads",
    "inbox": "Inboxes",
    "member": "Members",
    "rule": "Rules",
    "policy": "Policies",
    "group": "Groups",
    "workflow": "Workflow settings",
    "channel": "Notification channels",
    "notification": "Notifications",
    "user": "Users and sign-ins",
    "token": "Tokens",
    "audit": "Exports and triggers",
    "examples": "Exports of examples",
    "backup": "Backups",
    "clock": "The system clock",
    "config": "Set-up files",
}
EFFECTS = {"ran": "Ran", "errored": "Errored", "not_run": "Not run"}
_HEADLINES = {
    "decision.made": "Decided",
    "decision.timed": "Time on screen noted",
    "decision.withdrawn": "Approval taken back",
    "delivery.sending": "Sending to the agent",
    "delivery.delivered": "Delivered",
    "delivery.not_sent": "Not sent",
    "delivery.failed": "Failed",
    "delivery.unknown": "May not have arrived",
    "delivery.sent_again": "Queued to send again",
    "effect.recorded": "Effects recorded",
    "effect.contradicted": "The agent did not do what was decided",
    "item.reopened": "Question reopened",
    "item.closed": "Question closed",
    "item.claimed": "Claimed",
    "item.released": "Claim released",
    "item.assigned": "Assignment changed",
    "item.snoozed": "Snoozed",
    "item.woken": "Snooze ended",
    "item.commented": "Comment added",
    "item.overdue": "Deadline missed",
    "item.pushed": "Asked by an agent",
    "item.withdrawn": "Withdrawn by the agent",
    "item.spent": "Approval spent",
    "item.expired": "Answer expired unused",
    "item.voided": "Approval voided by a restore",
    "item.revealed": "Personal data revealed",
    "item.erased": "Contents erased",
    "policy.applied": "Policies applied",
    "policy.dry_run": "A policy would have decided",
    "policy.spot_check": "Held back for a spot check",
    "policy.left_to_people": "A policy left it to people",
    "thread.stop_requested": "Asked to stop a run",
    "thread.resume_requested": "Asked to resume a run",
    "thread.rewind_requested": "Asked to rewind a thread",
    "thread.start_requested": "Asked to start a run",
    "thread.delete_requested": "Asked to delete a thread",
    "thread.message_requested": "Wrote a message to an agent",
    "thread.change_done": "Thread changed as asked",
    "thread.change_not_done": "Thread not changed",
    "thread.change_unknown": "Thread may have changed",
    "thread.erased": "A run's input erased",
    "inbox.imported": "Imported from Agent Inbox",
    "inbox.action_view_set": "An action's view set",
    "inbox.action_view_removed": "An action's view removed",
    "inbox.limit_reached": "An agent reached its limit",
    "inbox.secret_rotated": "Signing secret replaced",
    "inbox.personal_data_changed": "Personal data settings changed",
    "inbox.reasons_changed": "Reasons for refusing and editing changed",
    "inbox.working_hours_changed": "Working hours changed",
    "inbox.policies_reordered": "Order of policies changed",
    "config.applied": "Set-up file applied",
    "user.away": "Absence set",
    "user.back": "Absence ended",
    "user.signed_in": "Signed in",
    "user.signed_out": "Signed out",
    "user.sign_in_failed": "Sign-in failed",
    "user.locked_out": "Locked out",
    "user.notifications_changed": "Own notifications changed",
    "user.slack_linked": "Slack account linked",
    "user.slack_unlinked": "Slack account unlinked",
    "user.linked": "Linked to single sign-on",
    "user.access_ended": "In no mapped group any more",
    "audit.exported": "History exported",
    "audit.triggers_restored": "Missing triggers put back",
    "user.password_set": "Password chosen",
    "token.created": "API token created",
    "token.revoked": "API token revoked",
}


def headline(kind: str) -> str:
    """Kinds such as inbox.added read well as they are."""
    return _HEADLINES.get(kind) or kind.replace(".", " ").replace("_", " ").capitalize()


def with_contradiction(label: str, contradicted: bool) -> str:
    """A status or an outcome. "Delivered" alone would say that all is well."""
    if not contradicted:
        return label
    return f"{label}, {'but' if label == 'Delivered' else 'and'} contradicted"


def effects_in_words(outcomes: Sequence[str | None]) -> str:
    """Such as "Ran", or for several parts, "1. Ran, 2. Not run"."""
    if len(outcomes) == 1:
        return EFFECTS.get(outcomes[0] or "", "")
    return ", ".join(f"{n}. {EFFECTS[each]}" for n, each in enumerate(outcomes, 1) if each)


def subject(facts: Mapping[str, Any], words: Mapping[str, Any]) -> str:
    """Of an event that is about no item."""
    if "rule" in facts:
        return str(words.get("rule", {}).get("name", f"Rule {facts['rule']}"))
    return str(facts.get("name") or facts.get("user") or "")


@dataclass(frozen=True)
class EventView:
    event: AuditEvent

    @property
    def headline(self) -> str:
        return headline(self.event.kind)

    @property
    def words(self) -> dict[str, Any]:
        """Its contents, masked."""
        return masks.hide_content(self.event) if self.event.content else {}

    @property
    def subject(self) -> str:
        event, facts = self.event, self.event.facts()
        if event.item:
            return event.item.headline
        named = subject(facts, self.words if "rule" in facts else {})
        return named or (event.inbox.name if event.inbox else "")

    @property
    def cause(self) -> str:
        if self.event.kind in EFFECT_KINDS:
            return effects_in_words(self.event.facts()["effects"])
        return str(self.words.get("cause", "")) if self.event.kind.startswith("delivery.") else ""
