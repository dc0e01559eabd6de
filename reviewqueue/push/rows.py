"""How a pushed question is kept, and how a thread's rows read as a snapshot."""

import json
import uuid
from collections.abc import Iterable, Mapping, Sequence

from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue.db.updates import update_where
from reviewqueue.lib import jsontext, large_json
from reviewqueue.models import Item, PushedQuestion, PushedRun
from reviewqueue.questions.model import Kind, RawQuestion
from reviewqueue.sources.base import PendingInterrupt, Run, Snapshot
from reviewqueue.sources.pushed import Posed


def new(asker_id: int | None, posed: Posed, digest: str) -> PushedQuestion:
    """With no inbox or thread yet. It is slow for a large question, so call it before locking."""
    asked = posed.asked
    kept: list[object] = [asked.payload, asked.response_schema, asked.node, asked.kind]
    kept += [posed.metadata, posed.context, posed.dropped_metadata]
    return PushedQuestion(
        asker_id=asker_id,
        interrupt_id=uuid.uuid4().hex,
        key_digest=key_digest(asker_id, posed),
        digest=digest,
        key=posed.key,
        posed=jsontext.dump(kept),
    )


def key_digest(asker_id: int | None, posed: Posed) -> str:
    return jsontext.digest([asker_id, posed.key])


def digest(asker_id: int | None, posed: Posed) -> str:
    return jsontext.digest([asker_id, posed.key, posed.asked.payload, posed.asked.response_schema])


def posed_in(row: PushedQuestion) -> Posed:
    # Older rows hold less.
    payload, schema, node, kind, *rest = large_json.load(row.posed.real())
    return Posed(row.key.real(), RawQuestion(payload, schema, node, Kind(kind)), *rest)


def close(thread_id: int, interrupt_ids: Iterable[str]) -> None:
    """Their items hold the questions from now on."""
    for interrupt_id in interrupt_ids:
        row = {"thread": thread_id, "interrupt_id": interrupt_id}
        update_where(PushedQuestion, row, waiting=False, posed="", closed_at=timezone.now())


def item_of(row: PushedQuestion) -> Item:
    items = Item.objects.select_related("inbox", "thread", "content")
    return items.filter(thread=row.thread_id, interrupt_id=row.interrupt_id).latest("pk")


def with_digest(inbox_id: int, digest: str) -> list[PushedQuestion]:
    return list(PushedQuestion.objects.filter(inbox=inbox_id, digest=digest).defer("posed"))


def waiting_under(inbox_id: int, key_digest: str) -> list[PushedQuestion]:
    waiting = PushedQuestion.objects.filter(inbox=inbox_id, key_digest=key_digest, waiting=True)
    return list(waiting.defer("posed"))


def newest_run(thread_id: int) -> list[PushedRun]:
    return list(PushedRun.objects.filter(thread=thread_id).order_by("-pk")[:1])


def of_item(item: Item) -> QuerySet[PushedQuestion]:
    return PushedQuestion.objects.filter(thread_id=item.thread_id, interrupt_id=item.interrupt_id)


def snapshot(key: str, waiting: Sequence[PushedQuestion], runs: Sequence[PushedRun]) -> Snapshot:
    """Takes the questions oldest first, and the runs newest first."""
    return snapshot_of(key, {row.interrupt_id: posed_in(row) for row in waiting}, runs)


def snapshot_of(key: str, posed: Mapping[str, Posed], runs: Sequence[PushedRun]) -> Snapshot:
    """The questions are by interrupt id."""
    newest = next(reversed(list(posed)), "")
    return Snapshot(
        key,
        tuple(map(_run, runs)),
        busy=False,
        checkpoint_id=newest,
        pending=tuple(
            PendingInterrupt(name, each.asked, name, name) for name, each in posed.items()
        ),
        metadata=posed[newest].metadata if newest else {},
        dropped_metadata=posed[newest].dropped_metadata if newest else {},
    )


def _run(run: PushedRun) -> Run:
    markers, answered = (frozenset(json.loads(text)) for text in (run.markers, run.answered))
    return Run(str(run.pk), "success", run.created_at.isoformat(), markers, answered)
