from reviewqueue.models.absences import Absence
from reviewqueue.models.ag_ui import StartedRun
from reviewqueue.models.audit import AuditEvent, AuditHead, Content
from reviewqueue.models.backlog import Change, PendingItem
from reviewqueue.models.bulk import BulkResult
from reviewqueue.models.decisions import Chosen, DecidedPart, Decision, DecisionPolicy, Delivery
from reviewqueue.models.inboxes import Hint, Inbox, Membership, OldId, Rule, Sync
from reviewqueue.models.items import Item, ItemContent, Tally, Thread
from reviewqueue.models.notifications import Channel, Message, Notice
from reviewqueue.models.policies import Clock, Group, Oversight, Policy, WorkingHours
from reviewqueue.models.privacy import Privacy, Residue
from reviewqueue.models.pushing import PushCount, PushedQuestion, PushedRun
from reviewqueue.models.slack import SlackLink, SlackPost, SlackSender
from reviewqueue.models.triage import (
    Handling,
    NamedAction,
    Presence,
    SavedView,
    Words,
)
from reviewqueue.models.workers import Heartbeat, Leased
from reviewqueue.models.workflow import Badge, Workflow

__all__ = [
    "Absence",
    "AuditEvent",
    "AuditHead",
    "Badge",
    "BulkResult",
    "Change",
    "Channel",
    "Chosen",
    "Clock",
    "Content",
    "DecidedPart",
    "Decision",
    "DecisionPolicy",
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
    "Message",
    "NamedAction",
    "Notice",
    "OldId",
    "Oversight",
    "PendingItem",
    "Policy",
    "Presence",
    "Privacy",
    "PushCount",
    "PushedQuestion",
    "PushedRun",
    "Residue",
    "Rule",
    "SavedView",
    "SlackLink",
    "SlackPost",
    "SlackSender",
    "StartedRun",
    "Sync",
    "Tally",
    "Thread",
    "Words",
    "Workflow",
    "WorkingHours",
]
