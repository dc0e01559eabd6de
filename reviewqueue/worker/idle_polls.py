"""Polls unwatched inboxes just before their pass is due, and puts the pass off if nothing is new.

That takes no lease and no thread, and one write for all of them. Inboxes that share a deployment
and a key also share the request. Only a pass stores anything or reports a fault, so an inbox that
this is unsure of, or late for, simply has its pass.
"""

import json
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from django.utils import timezone

from reviewqueue import sources
from reviewqueue.core.locks import lock_free_rows
from reviewqueue.core.secrets import target_of
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import release_connection
from reviewqueue.db.expressions import among
from reviewqueue.models import Inbox, Sync
from reviewqueue.sources.base import Listed, Source, SourceError
from reviewqueue.sync.job import POLL_PAGE, UNWATCHED_POLL, WATCHED_FOR
from reviewqueue.worker import queries

PAUSE_SECONDS = 1.0
AHEAD = timedelta(seconds=2)  # Longer than a pause and a wait together.
ASKING_SECONDS = 0.5  # For one group's requests. Those not reached wait for the next turn.
WAIT_SECONDS = 0.7
REST_SECONDS = 60.0  # After a failure, during which a group's inboxes have their passes.
AT_ONCE = 8

_SETTINGS = ("url", "graph", "sealed_credentials", "paused")


@dataclass
class _Member:
    inbox_id: int
    settings: tuple[object, ...]
    graph: str
    source: Source
    newest: dict[str, str]  # The top of its listing, as its last pass stored it.
    group: "_Group"
    is_covered: bool = False  # Its group's listings show that it has nothing new.
    wants_asking: bool = False  # Its pass is nearly due, and it has not been polled for that.

    def would_list(self, row: Listed) -> bool:
        return self.graph in ("", row.graph, row.assistant)


@dataclass
class _Found:
    at: datetime
    unchanged: list[int] = field(default_factory=list)
    changed: list[int] = field(default_factory=list)


@dataclass(eq=False)
class _Group:
    """Inboxes that are shown the same threads, but for their graphs."""

    connect: Callable[[], Source] | None  # For all graphs. None where there is nothing to list.
    members: dict[int, _Member] = field(default_factory=dict)
    source: Source | None = None
    newest: dict[str, str] = field(default_factory=dict)
    rests_until: float = 0

    def poll(self, members: Sequence[_Member]) -> _Found:
        found, ends = _Found(timezone.now()), time.monotonic() + ASKING_SECONDS
        try:
            self._list_for_all(members)
            for each in members:
                if each.is_covered:
                    found.unchanged.append(each.inbox_id)
                    each.wants_asking = False
                elif each.wants_asking and time.monotonic() < ends:
                    each.wants_asking = False
                    each.is_covered = _stamps(_top_of(each.source)) == each.newest
                    (found.unchanged if each.is_covered else found.changed).append(each.inbox_id)
        except SourceError:
            self.rests_until = time.monotonic() + REST_SECONDS
        return found

    def _list_for_all(self, members: Sequence[_Member]) -> None:
        """Clears `is_covered` on each member that needs a request of its own."""
        if self.connect and len(members) > 1:
            self.source = self.source or self.connect()
            return self._note_news(_top_of(self.source), members)
        self.newest = {}
        for each in members:
            each.is_covered = self.connect is None

    def _note_news(self, rows: list[Listed], members: Sequence[_Member]) -> None:
        news = [row for row in rows if self.newest.get(row.key) != row.stamp]
        may_be_more = len(rows) >= POLL_PAGE and rows[-1] in news
        for each in members:
            if may_be_more or any(map(each.would_list, news)):
                each.is_covered = False
        self.newest = _stamps(rows)


def _top_of(source: Source) -> list[Listed]:
    return source.threads(paused_only=False, offset=0, limit=POLL_PAGE)


def _stamps(rows: Sequence[Listed]) -> dict[str, str]:
    return {row.key: row.stamp for row in rows}


class IdlePolls:
    def __init__(self, source_of: Callable[[Inbox], Source]) -> None:
        self._source_of = source_of
        self._members: dict[int, _Member] = {}
        self._groups: dict[Hashable, _Group] = {}
        self._asking: dict[_Group, Future[_Found]] = {}
        self._threads = ThreadPoolExecutor(AT_ONCE, "poll")

    def run(self) -> None:
        now = timezone.now()
        inbox_ids = queries.idle_inboxes_due(now, now - WATCHED_FOR, now + AHEAD)
        if inbox_ids or any(each.wants_asking for each in self._members.values()):
            self._forget_outdated()
        for pk in inbox_ids:
            # Its key cannot be read, which its pass will say, or it has just been removed.
            with suppress(SourceError, Sync.DoesNotExist):
                (self._members.get(pk) or self._add(pk)).wants_asking = True
        release_connection()
        for group in {each.group for each in self._members.values() if each.wants_asking}:
            if group not in self._asking and group.rests_until <= time.monotonic():
                members = list(group.members.values())
                self._asking[group] = self._threads.submit(group.poll, members)
        wait(self._asking.values(), WAIT_SECONDS)
        ended = [group for group, future in self._asking.items() if future.done()]
        self._store([self._asking.pop(group).result() for group in ended])

    def _forget_outdated(self) -> None:
        rows = Inbox.objects.filter(removed_at=None).values_list("pk", *_SETTINGS)
        current = {row[0]: row[1:] for row in rows}
        for member in list(self._members.values()):
            if current.get(member.inbox_id) != member.settings:
                self._forget(member.inbox_id)
        self._groups = {key: group for key, group in self._groups.items() if group.members}

    def _add(self, pk: int) -> _Member:
        [inbox] = queries.inbox_with_sync(pk)
        source, group = self._source_of(inbox), self._group_of(inbox)
        settings = tuple(getattr(inbox, name) for name in _SETTINGS)
        member = _Member(pk, settings, inbox.graph, source, json.loads(inbox.sync.newest), group)
        self._members[pk] = group.members[pk] = member
        return member

    def _group_of(self, inbox: Inbox) -> _Group:
        if not inbox.source_kind.has_threads:  # Its questions come to it.
            return self._groups.setdefault(None, _Group(None))
        kind, target = inbox.kind, replace(target_of(inbox), graph="")
        return self._groups.setdefault(target, _Group(lambda: sources.connect(kind, target, None)))

    def _forget(self, pk: int) -> None:
        if member := self._members.pop(pk, None):
            del member.group.members[pk]

    def _store(self, results: Sequence[_Found]) -> None:
        now = timezone.now()
        changed = [pk for each in results for pk in each.changed]
        for pk in changed:
            self._forget(pk)
        fresh = [each for each in results if now - AHEAD <= each.at <= now]
        unchanged = [pk for each in fresh for pk in each.unchanged]
        if not (changed or unchanged):
            return
        idle = queries.idle_syncs(now, now - WATCHED_FOR)
        with write_transaction():
            if changed:
                lock_free_rows(idle.filter(pk__in=changed)).update(due_at=now)
            if unchanged:
                at = min(each.at for each in fresh)
                rows = idle.filter(pk__in=among(unchanged), due_at__lt=at + UNWATCHED_POLL)
                lock_free_rows(rows).update(due_at=at + UNWATCHED_POLL, synced_at=at)
