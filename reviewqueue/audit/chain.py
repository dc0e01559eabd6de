"""Appends to the chain. docs/reference/history.md gives the format, which never changes."""

import secrets
from collections.abc import Mapping

from django.utils import timezone

from reviewqueue.audit import queries
from reviewqueue.core.access import Actor
from reviewqueue.core.transactions import Lock, Rank, acquire, write_last
from reviewqueue.db.updates import update_where
from reviewqueue.lib import jsontext, large_json
from reviewqueue.models import AuditEvent, AuditHead, Content, Inbox, Item
from reviewqueue.proof.entries import content_digest, link


def keep(words: Mapping[str, object]) -> Content:
    """Store what an agent or a person wrote, apart from the chain."""
    content = digested(words)
    content.save()
    return content


def digested(words: Mapping[str, object]) -> Content:
    """The row that keep stores, for a caller who would rather not make it while holding a lock."""
    salt, text = secrets.token_hex(16), large_json.dump(words)
    return Content(salt=salt, text=text, digest=content_digest(salt, text))


def record(
    kind: str,
    actor: Actor,
    *,
    inbox: Inbox | None = None,
    item: Item | None = None,
    content: Content | None = None,
    **facts: object,
) -> AuditEvent:
    """Append an event, inside the transaction that makes the change: both happen, or neither.

    Facts are permanent, so nothing that an agent or a reviewer wrote belongs among them.
    The event is written, and gets its sequence, when the transaction ends. Every decision needs
    the head of the chain, so it is locked last and for the shortest time.
    """
    event = AuditEvent(
        kind=kind,
        actor=actor.name,
        inbox_id=item.inbox_id if item else inbox.pk if inbox else None,
        item=item,
        content=content,
    )
    write_last(_append, (event, actor.via, facts))
    return event


def _append(entries: list[tuple[AuditEvent, str, Mapping[str, object]]]) -> None:
    acquire(Lock(Rank.AUDIT_HEAD))
    [head] = queries.locked_head() or AuditHead.objects.select_for_update().get_or_create(id=1)[:1]
    for event, via, facts in entries:
        event.sequence, event.at = head.sequence + 1, timezone.now()
        event.body = _body(event, via, facts)
        event.hash = link(head.hash, event.body)
        head.sequence, head.hash = event.sequence, event.hash
    AuditEvent.objects.bulk_create(event for event, *_ in entries)
    update_where(AuditHead, {"pk": head.pk}, sequence=head.sequence, hash=head.hash)


def _body(event: AuditEvent, via: str, facts: Mapping[str, object]) -> str:
    return jsontext.dump(
        {
            "sequence": event.sequence,
            "at": event.at.isoformat(),
            "kind": event.kind,
            "actor": event.actor,
            "via": via,
            "inbox": event.inbox_id,
            "item": event.item_id,
            "facts": facts,
            "content": event.content.digest if event.content else None,
        }
    )
