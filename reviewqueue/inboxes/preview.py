"""What an admin is told before an inbox is added, changed or removed. It changes nothing.

Call it outside a transaction, since it may ask the deployment.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.secrets import Undecryptable, target_of
from reviewqueue.db import release_connection
from reviewqueue.inboxes import actions
from reviewqueue.inboxes.actions import Settings
from reviewqueue.inboxes.moves import Move, moves
from reviewqueue.lib import jsontext
from reviewqueue.models import Inbox
from reviewqueue.questions.rules import names
from reviewqueue.sources import graph_check

# What sources/callback_bodies.py gives each body.
_OF_ANY_BODY = ("id", "key", "thread_id", "text", "decided_by", "payload", "metadata")
_BODIES = {
    "callback_body": ("The body for an answer", (*_OF_ANY_BODY, "resume", "verdict")),
    "callback_end_body": ("The body for an ended thread", (*_OF_ANY_BODY, "also_ended")),
}


@dataclass(frozen=True)
class Preview:
    moves: Sequence[Move] = ()
    mistakes: Sequence[str] = ()

    @property
    def warnings(self) -> list[str]:
        return [*self.mistakes, *map(str, self.moves)]

    @property
    def version(self) -> str:
        """A digest of what the admin agrees to, without the counts, which keep changing."""
        routes = [
            [each.source.pk, each.destination and each.destination.graph, each.policies_lost]
            for each in self.moves
        ]
        return jsontext.digest([routes, list(self.mistakes)])[:16]


def of_adding(actor: Actor, slug: str, given: Settings, kind: str) -> Preview:
    require_admin(actor)
    return _preview(Inbox(), actions.checked_new(slug, given, kind))


def of_changing(actor: Actor, inbox: Inbox, given: Settings) -> Preview:
    require_admin(actor)
    return _preview(inbox, actions.checked_change(inbox, given))


def of_removing(actor: Actor, inbox: Inbox) -> Preview:
    require_admin(actor)
    return Preview(moves(removed=[inbox]))


def _preview(before: Inbox, after: Inbox) -> Preview:
    return Preview(moves([after]) if has_new_target(before, after) else (), mistakes(before, after))


def has_new_target(before: Inbox, after: Inbox) -> bool:
    return (after.deployment, after.graph) != (before.deployment, before.graph)


def mistakes(before: Inbox, after: Inbox) -> list[str]:
    found = [
        unknown.said_of(label)
        for field, (label, known) in _BODIES.items()
        if getattr(after, field) != getattr(before, field)
        for unknown in names.in_expression(field, getattr(after, field), known)
    ]
    missing = has_new_target(before, after) and _missing_graph(after)
    return [missing, *found] if missing else found


def _missing_graph(inbox: Inbox) -> str:
    if not inbox.graph or inbox.paused:  # Nothing is fetched for a paused inbox.
        return ""
    try:
        target = target_of(inbox)
    except Undecryptable:
        return ""  # The inbox's health reports that.
    release_connection()
    return graph_check.missing_graph(target)
