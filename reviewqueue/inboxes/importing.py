"""Turns Agent Inbox's saved inboxes into inboxes here. Doing it twice adds nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from reviewqueue import audit
from reviewqueue.core import secrets
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.inboxes import actions, handover
from reviewqueue.inboxes.agent_inbox import SavedInbox
from reviewqueue.inboxes.moves import moves
from reviewqueue.inboxes.preview import Preview
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Inbox, OldId


@dataclass(frozen=True)
class Row:
    """One saved inbox, and what importing it would do."""

    number: int
    saved: SavedInbox
    inbox: Inbox | None = None  # Not saved yet, if it is new. None if there is a problem.
    is_new: bool = False
    takes_key: bool = False
    problem: str = ""


def plan(inboxes: Sequence[SavedInbox]) -> list[Row]:
    return [_row(number, saved) for number, saved in enumerate(inboxes, 1)]


def preview(rows: Sequence[Row]) -> Preview:
    """No deployment is asked, since it is not yet known which of them get the key."""
    return Preview(moves([row.inbox for row in rows if row.inbox and row.is_new]))


@write_transaction()
def carry_out(
    actor: Actor, rows: Sequence[Row], api_key: str = "", key_for: Collection[int] = ()
) -> list[Row]:
    """Gives the rows as they turned out. Only those numbered in `key_for` get the key."""
    require_admin(actor)
    lock_configuration()
    if key_for and not secrets.clean_api_key(api_key):
        raise Invalid("Enter the API key, or choose no inbox to receive it.", "api_key")
    # An id that two entries share stays with the first, and must not hide the second.
    known = set(OldId.objects.filter(inbox__removed_at=None).values_list("key", flat=True))
    done = []
    for earlier in rows:
        row = _row(earlier.number, earlier.saved, by_id=earlier.saved.id in known)
        if row.inbox is not None:
            gets_key = row.takes_key and row.number in key_for
            inbox = _stored(actor, row, row.inbox, api_key if gets_key else None)
            _remember(actor, inbox, row.saved.id)
            row = replace(row, inbox=inbox, takes_key=gets_key)
        done.append(row)
    handover.reassign(actor, {row.inbox.deployment for row in done if row.inbox and row.is_new})
    return done


def _row(number: int, saved: SavedInbox, by_id: bool = True) -> Row:
    if not saved.graph or not saved.url:
        missing = "deploymentUrl" if saved.graph else "graphId"
        return Row(number, saved, problem=f"It has no {missing}.")
    try:
        wanted = actions.draft(Inbox(), _settings(saved))
    except Invalid as error:
        return Row(number, saved, problem=str(error))
    live = Inbox.objects.filter(removed_at=None)
    if same := live.filter(deployment=wanted.deployment, graph=wanted.graph).first():
        return Row(number, saved, same, takes_key=True)
    if by_id and (moved := live.filter(old_ids__key=saved.id).first()):
        # An admin has pointed it elsewhere since, and the key was not meant for there.
        return Row(number, saved, moved)
    return Row(number, saved, wanted, is_new=True, takes_key=True)


def _stored(actor: Actor, row: Row, inbox: Inbox, api_key: str | None) -> Inbox:
    if row.is_new:
        return actions.create(actor, "", replace(_settings(row.saved), api_key=api_key))
    return actions.change(actor, inbox, actions.Settings(api_key=api_key))


def _remember(actor: Actor, inbox: Inbox, key: str) -> None:
    if key and not OldId.objects.filter(key=key, inbox__removed_at=None).exists():
        OldId.objects.update_or_create(key=key, defaults={"inbox": inbox})
        audit.record("inbox.imported", actor, inbox=inbox, slug=inbox.slug, old_id=key)


def _settings(saved: SavedInbox) -> actions.Settings:
    return actions.Settings(name=saved.name, url=saved.url, graph=saved.graph)
