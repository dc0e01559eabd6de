from reviewqueue.models import ag_ui, notifications, privacy, pushing, workflow
from reviewqueue.models.audit import AuditEvent, AuditHead, Content
from reviewqueue.models.decisions import Chosen, Decision, Delivery
from reviewqueue.models.inboxes import Hint, Inbox, Membership, OldId, Rule, Sync
from reviewqueue.models.items import Item, ItemContent, Tally, Thread
from reviewqueue.models.policies import Clock, Group, Oversight, Policy
from reviewqueue.models.triage import Handling, NamedAction, Presence, SavedView, Words
from reviewqueue.models.workers import Heartbeat, Leased

__all__ = [
    "AuditEvent",
    "AuditHead",
    "Chosen",
    "Clock",
    "Content",
    "Decision",
    "Delivery",
    "Group",
    "Handling",
    "Heartbeat",
    "Hint",
    "Inbox",
    "Item",
    "ItemContent",
    "Leased",
    "Membership",
    "NamedAction",
    "OldId",
    "Oversight",
    "Policy",
    "Presence",
    "Rule",
    "SavedView",
    "Sync",
    "Tally",
    "Thread",
    "Words",
    "ag_ui",
    "notifications",
    "privacy",
    "pushing",
    "workflow",
]
