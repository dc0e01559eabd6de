"""The database behind a source whose questions are pushed. sources/pushed.py has the contract."""

import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from django.db import connection
from django.db.models import Max, QuerySet

from reviewqueue.core import secrets
from reviewqueue.core.locks import lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import release_connection
from reviewqueue.db.updates import update_where
from reviewqueue.delivery.judging import ENDED
from reviewqueue.delivery.queries import in_flight
from reviewqueue.items.status import set_status
from reviewqueue.lib import jsontext
from reviewqueue.models import Decision, Delivery, Inbox, Item, PushedQuestion, PushedRun, Thread
from reviewqueue.push import queries, rows
from reviewqueue.sources.base import Listed, Snapshot, Unavailable
from reviewqueue.sources.pushed import NO_LONGER_ASKED, Callback, Outgoing, Posed, Store


class PushedQuestions:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox_id, self._deployment = inbox.pk, inbox.deployment
        self._makes_requests = bool(inbox.address)

    def threads(self, offset: int, limit: int) -> list[Listed]:
        asking = self._threads().filter(pushed_questions__waiting=True)
        return _listed(asking, offset, limit)

    def thread(self, key: str) -> Listed | None:
        with self._briefly():
            return next(iter(_listed(self._threads().filter(key=key), 0, 1)), None)

    def read(self, key: str, back_to: Collection[str] = ()) -> Snapshot | None:
        with self._briefly():
            for thread_id in queries.thread_id(self._deployment, key):
                waiting = queries.waiting_in(thread_id)
                since = min((int(run_id or 0) for run_id in back_to), default=None)
                runs = (
                    rows.newest_run(thread_id)
                    if since is None
                    else queries.runs_since(thread_id, since)
                )
                return rows.snapshot(key, waiting, runs)
            return None

    def waiting(self, key: str) -> dict[str, Posed]:
        with self._briefly():
            waiting = queries.waiting_in(self._id_of(key))
            return {row.interrupt_id: rows.posed_in(row) for row in waiting}

    def outgoing(self, key: str) -> Outgoing:
        with self._briefly():
            deliveries = Delivery.objects.select_related("item", "decision__content")
            delivery = deliveries.get(pk=_being_sent(self._id_of(key)))
            decision, item = delivery.decision, delivery.item
            words, items = decision.content.read(), {item.interrupt_id: item.pk}
            if decision.action == Decision.Action.END_THREAD:
                # Only those that its confirmation listed: nobody has seen one asked since.
                listed = [each["item"] for each in words.get("also_ends", [])]
                waiting = [row.interrupt_id for row in queries.waiting_in(item.thread_id)]
                settled = Item.objects.filter(
                    pk__in=[item.pk, *listed], interrupt_id__in=[*items, *waiting]
                )
                items = dict(settled.order_by("pk").values_list("interrupt_id", "pk"))
            texts = [each.get("text") for each in words.get("answers", [])]
            return Outgoing(
                marker=decision.marker.hex,
                decided_at=decision.created_at.isoformat(),
                decided_by=decision.actor,
                verdict=decision.item_verdict,
                text=next(filter(None, texts), ""),
                attempts=delivery.attempts,
                in_doubt=rows.of_item(item).filter(offered_in=delivery).exists(),
                interrupt_id=item.interrupt_id,
                items=items,
            )

    def offer(self, key: str, ids: Collection[str]) -> None:
        with self._locked(key) as thread:
            _offer(thread, ids)

    def retract(self, key: str, ids: Collection[str]) -> None:
        with self._locked(key) as thread:
            _mark_offered(thread, ids, None)

    def answered(
        self, key: str, ids: Collection[str], markers: Sequence[str], asks: Sequence[Posed] = ()
    ) -> str:
        with self._locked(key) as thread:
            run_id = _answered(thread, ids, markers)
            if asks:
                _ask_next(thread, ids, asks)
            return run_id

    def hand_over(self, key: str, ids: Collection[str], markers: Sequence[str]) -> str:
        with self._locked(key) as thread:
            _offer(thread, ids)
            return _answered(thread, ids, markers)

    def ended(self, key: str, ids: Collection[str]) -> None:
        with self._locked(key) as thread:
            rows.close(thread.pk, ids)
            for item in thread.items.filter(interrupt_id__in=ids, status=Item.Status.OPEN):
                set_status(item, Item.Status.DISMISSED, ENDED)

    def callback(self) -> Callback:
        inbox = self._inbox()
        return Callback(inbox.callback_body, inbox.callback_end_body, inbox.receiver_deduplicates)

    def signing_secrets(self) -> list[str]:
        return secrets.secrets_of(self._inbox())

    def _inbox(self) -> Inbox:
        with self._briefly():
            return Inbox.objects.get(pk=self._inbox_id)

    def _threads(self) -> QuerySet[Thread]:
        return Thread.objects.filter(deployment=self._deployment)

    def _id_of(self, key: str) -> int:
        return queries.thread_id(self._deployment, key)[0]

    @contextmanager
    def _locked(self, key: str) -> Iterator[Thread]:
        with self._briefly(), write_transaction():
            yield lock_thread(self._id_of(key))

    @contextmanager
    def _briefly(self) -> Iterator[None]:
        """A source may go on to wait on the network, or be read in a thread that soon ends."""
        was_closed = connection.connection is None
        try:
            yield
        finally:
            if was_closed:
                connection.close()
            elif self._makes_requests:
                release_connection()


def _offer(thread: Thread, ids: Collection[str]) -> None:
    if _mark_offered(thread, ids, _being_sent(thread.pk)) != len(ids):
        raise Unavailable(NO_LONGER_ASKED)


def _mark_offered(thread: Thread, ids: Collection[str], delivery_id: int | None) -> int:
    """Gives the number of them that still wait."""
    waiting = ({"thread": thread.pk, "interrupt_id": each, "waiting": True} for each in ids)
    return sum(update_where(PushedQuestion, row, offered_in=delivery_id) for row in waiting)


def _answered(thread: Thread, ids: Collection[str], markers: Sequence[str]) -> str:
    rows.close(thread.pk, ids)
    run = PushedRun.objects.create(
        thread=thread, markers=jsontext.dump(markers), answered=jsontext.dump(list(ids))
    )
    return str(run.pk)


def _ask_next(thread: Thread, answered: Collection[str], asks: Sequence[Posed]) -> None:
    earlier = thread.pushed_questions.filter(interrupt_id__in=answered)
    asker_id = earlier.values_list("asker_id", flat=True).first()
    for posed in asks:
        row = rows.new(asker_id, posed, uuid.uuid4().hex)  # A run that asks the same asks afresh.
        row.inbox_id, row.thread, row.key_digest = thread.inbox_id, thread, row.digest
        row.save()


def _being_sent(thread_id: int) -> int:
    for delivery_id, state in in_flight(thread_id):
        if state == Delivery.State.SENDING:
            return int(delivery_id)
    raise Unavailable("This decision is no longer being sent.")


def _listed(threads: QuerySet[Thread], offset: int, limit: int) -> list[Listed]:
    newest = threads.annotate(newest=Max("pushed_questions")).order_by("-newest")
    page = newest.values_list("key", "newest")[offset : offset + limit]
    return [Listed(key, "interrupted", str(number), "", "") for key, number in page]


def store_of(inbox: Inbox) -> Store | None:
    """Where its source finds the questions, if there is no deployment to ask."""
    return PushedQuestions(inbox) if inbox.source_kind.takes_pushes else None
