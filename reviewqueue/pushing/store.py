"""The database behind a source whose questions are pushed. sources/pushed.py has the contract."""

import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import Max, Q, QuerySet

from reviewqueue import jsontext, lifecycle
from reviewqueue.database import release_connection
from reviewqueue.delivery.judging import ENDED
from reviewqueue.inboxes import signing
from reviewqueue.models import Decision, Delivery, Inbox, Item, PushedQuestion, PushedRun, Thread
from reviewqueue.pushing import rows
from reviewqueue.sources.base import Listed, Snapshot, Unavailable
from reviewqueue.sources.pushed import NO_LONGER_ASKED, Callback, Outgoing, Posed


class PushedQuestions:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox_id, self._deployment = inbox.pk, inbox.deployment

    def threads(self, offset: int, limit: int) -> list[Listed]:
        asking = self._threads().filter(pushed_questions__waiting=True)
        return _listed(asking, offset, limit)

    def thread(self, key: str) -> Listed | None:
        with _briefly():
            return next(iter(_listed(self._threads().filter(key=key), 0, 1)), None)

    def read(self, key: str, back_to: Collection[str] = ()) -> Snapshot | None:
        with _briefly():
            thread = self._threads().filter(key=key).first()
            if thread is None:
                return None
            runs = thread.pushed_runs.order_by("-pk")
            since = min((int(run_id or 0) for run_id in back_to), default=None)
            wanted = runs[:1] if since is None else runs.filter(pk__gte=since)
            return rows.snapshot(key, list(self._waiting(key)), list(wanted))

    def waiting(self, key: str) -> dict[str, Posed]:
        with _briefly():
            return {row.interrupt_id: rows.posed_in(row) for row in self._waiting(key)}

    def outgoing(self, key: str) -> Outgoing:
        with _briefly():
            delivery = self._sending(key)
            decision, item = delivery.decision, delivery.item
            settled = Q(pk=item.pk)
            if decision.action == Decision.Action.END_THREAD:
                # Not one that was asked since: nobody has seen that.
                before = self._waiting(key).filter(created_at__lte=decision.created_at)
                settled |= Q(interrupt_id__in=before.values("interrupt_id"))
            items = Item.objects.filter(settled, thread_id=item.thread_id).order_by("pk")
            texts = [each.get("text") for each in decision.content.read().get("answers", [])]
            return Outgoing(
                marker=decision.marker.hex,
                decided_at=decision.created_at.isoformat(),
                decided_by=decision.actor,
                verdict=decision.verdict,
                text=next(filter(None, texts), ""),
                attempts=delivery.attempts,
                in_doubt=rows.of_item(item).filter(offered_in=delivery).exists(),
                interrupt_id=item.interrupt_id,
                items=dict(items.values_list("interrupt_id", "pk")),
            )

    def offer(self, key: str, ids: Collection[str]) -> None:
        with self._locked(key):
            asked = self._waiting(key).filter(interrupt_id__in=ids)
            if asked.update(offered_in=self._sending(key)) != len(ids):
                raise Unavailable(NO_LONGER_ASKED)

    def retract(self, key: str, ids: Collection[str]) -> None:
        with self._locked(key):
            self._waiting(key).filter(interrupt_id__in=ids).update(offered_in=None)

    def answered(
        self, key: str, ids: Collection[str], markers: Sequence[str], asks: Sequence[Posed] = ()
    ) -> str:
        with self._locked(key) as thread:
            answered = thread.pushed_questions.filter(interrupt_id__in=ids)
            asker_id = answered.values_list("asker_id", flat=True).first()
            rows.close(answered)
            for posed in asks:
                row = rows.new(thread, asker_id, posed)
                # A run that asks the same again asks afresh.
                row.digest = row.key_digest = uuid.uuid4().hex
                row.save()
            run = PushedRun.objects.create(
                thread=thread, markers=jsontext.dump(markers), answered=jsontext.dump(list(ids))
            )
            return str(run.pk)

    def hand_over(self, key: str, ids: Collection[str], markers: Sequence[str]) -> str:
        with self._locked(key):
            self.offer(key, ids)
            return self.answered(key, ids, markers)

    def ended(self, key: str, ids: Collection[str]) -> None:
        with self._locked(key) as thread:
            rows.close(thread.pushed_questions.filter(interrupt_id__in=ids))
            for item in thread.items.filter(interrupt_id__in=ids, status=Item.Status.OPEN):
                lifecycle.move(item, Item.Status.DISMISSED, ENDED)

    def callback(self) -> Callback:
        inbox = self._inbox()
        return Callback(inbox.callback_body, inbox.callback_end_body, inbox.receiver_deduplicates)

    def signing_secrets(self) -> list[str]:
        return signing.secrets_of(self._inbox())

    def _inbox(self) -> Inbox:
        with _briefly():
            return Inbox.objects.get(pk=self._inbox_id)

    def _threads(self) -> QuerySet[Thread]:
        return Thread.objects.filter(deployment=self._deployment)

    def _waiting(self, key: str) -> QuerySet[PushedQuestion]:
        waiting = PushedQuestion.objects.filter(waiting=True).order_by("pk")
        return waiting.filter(thread__deployment=self._deployment, thread__key=key)

    def _sending(self, key: str) -> Delivery:
        deliveries = Delivery.objects.select_related("item", "decision__content")
        sending = deliveries.filter(state=Delivery.State.SENDING)
        found = sending.filter(thread__deployment=self._deployment, thread__key=key).first()
        if found is None:
            raise Unavailable("This decision is no longer being sent.")
        return found

    @contextmanager
    def _locked(self, key: str) -> Iterator[Thread]:
        with _briefly(), transaction.atomic():
            yield lifecycle.lock_thread(self._threads().values_list("pk", flat=True).get(key=key))


@contextmanager
def _briefly() -> Iterator[None]:
    """A source goes on to wait on the network, or is read in a thread that soon ends."""
    was_closed = connection.connection is None
    try:
        yield
    finally:
        if was_closed:
            connection.close()
        else:
            release_connection()


def _listed(threads: QuerySet[Thread], offset: int, limit: int) -> list[Listed]:
    newest = threads.annotate(newest=Max("pushed_questions")).order_by("-newest")
    page = newest.values_list("key", "newest")[offset : offset + limit]
    return [Listed(key, "interrupted", str(number), "", "") for key, number in page]
