"""Shows policies and masking: a large payment goes to a manager, then to a director."""

from reviewqueue.core.access import Actor
from reviewqueue.inboxes import members
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Inbox
from reviewqueue.policies import actions, groups
from reviewqueue.privacy.settings import mask_everything

APPROVERS = ("manager", "director")
# The admin can stand in at either stage, though not at both for one payment.
GROUPS = {
    "Managers": ["manager", "admin"],
    "Directors": ["director", "admin"],
    "Treasury": ["admin"],
}
POLICY: JsonObject = {
    "name": "Large payments",
    "actions": ["send_payment"],
    "when": "double(args.amount) > 10000",
    "stages": [{"group": "Managers"}, {"group": "Directors"}],
    "bar_starter": True,
    "require_reason": True,
    "deadline": {"after": "10m", "escalate_to": "Treasury"},
}


def set_up(actor: Actor, inbox: Inbox) -> None:
    for name in APPROVERS:
        members.add(actor, inbox, name)
    for name, usernames in GROUPS.items():
        groups.add(actor, name, usernames)
    actions.save(actor, inbox, POLICY)
    mask_everything(actor, inbox)
