"""Brings items into line with changed settings. items/backlog.py keeps the list of them.

An item that the worker has not reached is brought up to date before it is shown or decided.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import or_

from django.db import OperationalError
from django.db.models import Q, QuerySet

from reviewqueue.core.access import WORKER, Actor
from reviewqueue.core.locks import lock_policies
from reviewqueue.core.transactions import after_commit, write_transaction
from reviewqueue.db.expressions import among
from reviewqueue.items import backlog, badges, reindexing, remasking
from reviewqueue.items.content import loaded, refresh_form, refresh_item
from reviewqueue.models import Change, Inbox, Item, PendingItem
from reviewqueue.policies import enforce, moving

Kind = Change.Kind

_KINDS = [each for each in Kind if each != Kind.CLOSE]  # inboxes/handover.py closes items.


def follow(actor: Actor, inbox_id: int, kind: Change.Kind, items: QuerySet[Item]) -> None:
    """In the transaction that makes the change."""
    backlog.add(actor, inbox_id, kind, items)
    after_commit(_begin, (inbox_id, kind))


def follow_rules(actor: Actor, inbox: Inbox) -> None:
    _follow_once(actor, inbox, Kind.RULES)


def follow_policies(actor: Actor, inbox: Inbox) -> None:
    lock_policies(inbox.pk)
    _follow_once(actor, inbox, Kind.POLICIES)


def _follow_once(actor: Actor, inbox: Inbox, kind: Change.Kind) -> None:
    """A file can change fifty rules in one transaction."""
    if after_commit(_begin, (inbox.pk, kind)):
        backlog.add(actor, inbox.pk, kind, _open(inbox.pk))


def _begin(changes: list[tuple[int, Change.Kind]]) -> None:
    with suppress(OperationalError):  # The change is saved, and a worker will finish it.
        for inbox_id, kind in changes:
            if kind in (Kind.MASKS, Kind.MOVE):
                remasking.hide_titles(Inbox.objects.get(pk=inbox_id))
            elif kind == Kind.RULES:
                # Storing an item does not wait for a change of rules, so one may be new.
                backlog.add(WORKER, inbox_id, kind, _open(inbox_id).exclude(backlog.awaits(kind)))
        theirs = (Q(change__inbox=inbox_id, change__kind=kind) for inbox_id, kind in changes)
        backlog.begin(PendingItem.objects.filter(reduce(or_, theirs)), update)


def _open(inbox_id: int) -> QuerySet[Item]:
    return Item.objects.filter(inbox=inbox_id, status=Item.Status.OPEN)


def catch_up() -> None:
    """A periodic task."""
    backlog.catch_up(backlog.rows(*_KINDS), update)


def bring_up_to_date(items: Sequence[Item]) -> None:
    """Before they are listed. One that fails keeps its old form, but never its old masks."""
    unsure = [item.pk for item in items if getattr(item, "has_backlog", True)]
    pending = backlog.rows(*_KINDS).filter(item__in=among(unsure))
    behind = set(backlog.due(pending).values_list("item_id", flat=True)) if unsure else set()
    for item in items:
        if item.pk in behind:
            backlog.attempt(pending, item.pk, update)
            item.refresh_from_db()
        remasking.bring_up_to_date(item)


def update(item_id: int) -> None:
    """Each part can be done twice, and the slow ones are done before the lock is taken."""
    pending = backlog.of(item_id, _KINDS)
    if not pending:
        return
    kinds = {each.change.kind for each in pending}
    item = loaded(item_id)
    if kinds & {Kind.MASKS, Kind.MOVE}:
        remasking.remask(item_id)
    if moves := [each for each in pending if each.change.kind == Kind.MOVE]:
        _finish_move(item, moves)
    if kinds & {Kind.VIEWS, Kind.UPGRADE}:
        refresh_item(item_id, item.thread_id)
        if not reindexing.reindex(item_id):
            return  # It changed meanwhile, so the next round takes it.
    elif Kind.RULES in kinds:
        refresh_form(item)
    if others := [each for each in pending if each not in moves]:
        with write_transaction():
            item = enforce.locked(item_id, item.thread_id)
            if backlog.take(item, others):
                if Kind.BADGES in kinds:
                    badges.store(item)
                if Kind.POLICIES in kinds:
                    _review(item)


def _finish_move(item: Item, moves: list[PendingItem]) -> None:
    """Only once, or it would set aside an approval that was given in the new inbox."""
    with write_transaction():
        item = enforce.locked(item.pk, item.thread_id)
        if backlog.take(item, moves):
            moving.apply_new_inbox(backlog.maker_of(moves[0].change), item)
            _review(item)


def _review(item: Item) -> None:
    if not backlog.has(item.pk, Kind.CLOSE):
        enforce.review(item)
