"""Agents that post their questions. They collect each answer, or are called back with it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from reviewqueue.lib.jsontext import Json
from reviewqueue.sources import callback_bodies, callback_signing, transport
from reviewqueue.sources.base import (
    LastCheck,
    Rejected,
    Snapshot,
    SourceError,
    Unavailable,
    Uncertain,
    Unconfirmed,
    Untraceable,
)
from reviewqueue.sources.pushed import NO_LONGER_ASKED, Callback, Outgoing, Posed, StoredSource

LONGEST_WAIT_SECONDS = 300
MOST_ATTEMPTS = 300  # About a day.
GONE = 410  # By which a receiver asks for no more.

Wording = Callable[[Outgoing, Mapping[str, Posed]], str]


class PushSource(StoredSource):
    def check(self) -> list[str]:
        """It posts nothing, since a receiver might act on anything."""
        if self.target.url:
            transport.reach(self.target, "receiver")
        return []

    def read(self, key: str, back_to: Collection[str] = ()) -> Snapshot | None:
        snapshot = super().read(key, back_to)
        calls_back = bool(self.target.url)
        repeatable = not calls_back or self.store.callback().deduplicates
        return snapshot and replace(snapshot, one_at_a_time=calls_back, safe_to_repeat=repeatable)

    def resume(
        self,
        snapshot: Snapshot,
        answers: Mapping[str, Json],
        markers: Sequence[str],
        last_check: LastCheck,
    ) -> str:
        key = snapshot.key
        if not self.target.url:
            last_check()
            return self.store.hand_over(key, answers, markers)
        [(name, resume)] = answers.items()
        callback = self.store.callback()

        def body(outgoing: Outgoing, waiting: Mapping[str, Posed]) -> str:
            return callback_bodies.for_answer(callback, key, outgoing, waiting[name], resume)

        self._call_back(key, callback, body, last_check)
        return self.store.answered(key, answers, markers)

    def end(self, snapshot: Snapshot, last_check: LastCheck) -> None:
        key, callback = snapshot.key, self.store.callback()
        # An endpoint with a body of its own might take a message that it does not know for a yes.
        if not self.target.url or (callback.body and not callback.end_body):
            return super().end(snapshot, last_check)

        def body(outgoing: Outgoing, waiting: Mapping[str, Posed]) -> str:
            return callback_bodies.for_ending(callback, key, outgoing, waiting)

        self.store.ended(key, self._call_back(key, callback, body, last_check).items)

    def _call_back(
        self, key: str, callback: Callback, body: Wording, last_check: LastCheck
    ) -> Outgoing:
        outgoing, waiting = self.store.outgoing(key), self.store.waiting(key)
        if outgoing.in_doubt and not callback.deduplicates:
            raise Untraceable("An earlier attempt may have arrived, so it is not sent again.")

        def check() -> None:
            last_check()
            self.store.offer(key, [outgoing.interrupt_id])

        try:
            if outgoing.interrupt_id not in waiting:
                raise Unavailable(NO_LONGER_ASKED)
            message_id, text = f"msg_{outgoing.marker}", body(outgoing, waiting)
            with transport.checked_last(check):
                callback_signing.post(self.target, self.store.signing_secrets(), message_id, text)
        except SourceError as error:
            in_doubt = outgoing.in_doubt or isinstance(error, Uncertain)
            if not in_doubt:
                self.store.retract(key, [outgoing.interrupt_id])
            raise _what_next(error, callback, outgoing.attempts, in_doubt=in_doubt) from None
        return outgoing


def _what_next(
    error: SourceError, callback: Callback, attempts: int, *, in_doubt: bool
) -> SourceError:
    if isinstance(error, Rejected):
        # With no status, the body could not be made.
        retries = callback.deduplicates and error.status not in (0, GONE)
    else:
        retries = callback.deduplicates or not in_doubt
    if retries and attempts < MOST_ATTEMPTS:
        asked = error.retry_after if isinstance(error, Unavailable) else 0
        wait = max(asked, min(2 ** (attempts - 1), LONGEST_WAIT_SECONDS))
        return (Unconfirmed if in_doubt else Unavailable)(str(error), wait)
    cause = f"{error} It was tried {attempts} times." if retries else str(error)
    if in_doubt:
        return Untraceable(f"{cause} It may have acted on this, so look before you send it again.")
    return Rejected(cause)
