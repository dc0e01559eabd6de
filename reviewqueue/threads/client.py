"""A connection to an inbox's deployment that reaches that inbox's threads and no others."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from django.db.models import QuerySet

from reviewqueue.core.masks import masks_for
from reviewqueue.core.secrets import target_of
from reviewqueue.db import release_connection
from reviewqueue.db.expressions import unindexed
from reviewqueue.lib.errors import NotFound
from reviewqueue.masking.masks import Masks
from reviewqueue.masking.titles import without_cut_words
from reviewqueue.models import Inbox, Item, Thread
from reviewqueue.sources.base import Listed, SourceError
from reviewqueue.sources.langgraph.checkpoints import Checkpoint, State, Task
from reviewqueue.sources.langgraph.run_events import Cursor, Heard, Progress
from reviewqueue.sync.owners import Owners

if TYPE_CHECKING:
    from reviewqueue.sources.langgraph.threads import ThreadSource

# Timeouts of one request. Both are shorter than a lease, so a change ends before its lease does.
BESIDE_SECONDS = 5.0
PAGE_SECONDS = 12.0

STATUSES = ("all", "interrupted", "idle", "busy", "error")
PAGE_SIZE = 25
SCAN_SIZE, SCANS = 200, 5


@dataclass(frozen=True)
class Page:
    threads: list[Listed]
    older: int | None  # The offset of the next page, among the deployment's threads.


@dataclass(frozen=True)
class ThreadClient:
    """What is to be shown is read through these methods, which mask it. The source does not."""

    inbox: Inbox
    source: "ThreadSource"
    owners: Owners
    masks: Masks

    def thread(self, key: str) -> Listed:
        listed = self.source.thread(key) if len(key) <= 200 and key.isprintable() else None
        # A gateway's idea of the same id must not open another thread's page.
        if listed is None or listed.key != key or not self._owns(listed):
            raise NotFound(
                f"{self.inbox.name} has no thread with this id. It may have been deleted, or "
                "belong to another inbox."
            )
        return listed

    def page(self, status: str, offset: int) -> Page:
        """Other inboxes' threads cannot be filtered out by the server, so this reads past them."""
        wanted = "" if status == "all" else status
        found: list[Listed] = []
        for _ in range(SCANS):
            rows = self.source.with_status(wanted, offset, SCAN_SIZE)
            for position, row in enumerate(rows, offset):
                ours = self.owners.owner(row.graph, row.assistant) == self.inbox.pk
                if ours and wanted in ("", row.status):
                    if len(found) == PAGE_SIZE:
                        return Page(found, position)
                    found.append(row)
            if len(rows) < SCAN_SIZE:
                return Page(found, None)
            offset += len(rows)
        return Page(found, offset)

    def state(self, key: str) -> State:
        state = self.source.state(key)
        scopes = tuple(replace(each, values=self.masks.hide(each.values)) for each in state.scopes)
        return replace(state, scopes=scopes, errors=tuple(map(self.said, state.errors)))

    def history(self, key: str, limit: int) -> list[Checkpoint]:
        return [
            replace(each, tasks=tuple(map(self._task, each.tasks)))
            for each in self.source.history(key, limit)
        ]

    def listen(self, key: str, run_id: str, cursor: Cursor, seconds: float) -> Heard:
        heard = self.source.listen(key, run_id, cursor, seconds)
        if not self.masks.masking:
            return heard
        # A model's words come in pieces too small to know a value by, so they are left out.
        progress = (each.value for each in heard.events if isinstance(each, Progress))
        return replace(heard, events=tuple(Progress(self.masks.hide(each)) for each in progress))

    def said(self, error: str) -> str:
        """An error can quote the thread, and may have been cut short."""
        return self.masks.hide(without_cut_words(error)) if self.masks.masking else error

    def graphs(self) -> list[str]:
        """Those whose new threads would be this inbox's."""
        if self.inbox.graph:
            return [self.inbox.graph]
        every = self.source.check()
        return [graph for graph in every if self.owners.owner(graph, "") == self.inbox.pk]

    def _task(self, task: Task) -> Task:
        return replace(task, questions=self.masks.hide(task.questions), error=self.said(task.error))

    def _owns(self, listed: Listed) -> bool:
        if owner := self.owners.owner(listed.graph, listed.assistant):
            return owner == self.inbox.pk
        # As in sync: a thread that no inbox matches any longer stays where it was.
        stayed = Thread.objects.filter(inbox=self.inbox, key=listed.key).exists()
        release_connection()
        return stayed


@contextmanager
def connect(inbox: Inbox, seconds: float) -> Iterator[ThreadClient]:
    """Read the database before or after: a query inside holds its connection while waiting."""
    # Only now, so that a process which shows no thread does not load the SDK.
    from reviewqueue.sources.langgraph.threads import ThreadSource

    if not inbox.source_kind.has_threads:
        raise NotFound(f"{inbox.name} has no deployment whose threads could be shown.")
    owners = Owners.of(inbox.deployment)
    release_connection()
    with closing(ThreadSource(target_of(inbox), seconds)) as source:
        client = ThreadClient(inbox, source, owners, masks_for(inbox))
        try:
            yield client
        except SourceError as error:
            error.args = (client.said(str(error)),)
            raise


def items_of(inbox: Inbox, keys: Collection[str], statuses: Collection[str] = ()) -> QuerySet[Item]:
    """Found through the threads: by its inbox or its status, an item is one among very many."""
    items = Item.objects.alias(whose=unindexed("inbox_id"), state=unindexed("status"))
    items = items.filter(thread__key__in=keys, whose=inbox.pk)
    return items.filter(state__in=statuses) if statuses else items
