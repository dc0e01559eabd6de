"""Finds what a copied thread was copied from, among what a person may see."""

from dataclasses import dataclass

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.models import Item, Thread


@dataclass(frozen=True)
class Original:
    slug: str
    key: str
    item: Item | None = None  # The same question there.


def original_of(actor: Actor, copy: Item) -> Original | None:
    """Not every server names the original, but its question has the same fingerprint."""
    thread, visible = copy.thread, access.visible_ids(actor)
    others = Thread.objects.filter(deployment=thread.deployment).exclude(pk=thread.pk)
    same = Item.objects.filter(fingerprint=copy.fingerprint, thread__in=others, inbox__in=visible)
    if thread.original_key:
        same = same.filter(thread__key=thread.original_key)
    else:
        same = same.filter(copied=False)
    if not copy.erased_at and (
        item := same.select_related("inbox", "thread").order_by("pk").last()
    ):
        return Original(item.inbox.slug, item.thread.key, item)
    if not thread.original_key:
        return None
    known = others.filter(key=thread.original_key).select_related("inbox").first()
    inbox = known.inbox if known else copy.inbox
    may_open = inbox.pk in visible and not inbox.removed_at
    return Original(inbox.slug, thread.original_key) if may_open else None
