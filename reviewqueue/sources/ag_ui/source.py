"""Answers resume a run at the endpoint, and that run's interrupts become the next questions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from reviewqueue.lib.jsontext import Json
from reviewqueue.sources import transport
from reviewqueue.sources.ag_ui import endpoint
from reviewqueue.sources.ag_ui.pause import Form, Place, resuming, why_expired
from reviewqueue.sources.base import LastCheck, Rejected, Snapshot, Unavailable, Untraceable
from reviewqueue.sources.pushed import NO_LONGER_ASKED, StoredSource

TOGETHER = (
    "This answer waits until the run's other questions are answered too: AG-UI takes them together."
)
INCOMPLETE = (
    "Nothing was sent: another question of the same run has been closed, and AG-UI takes only an "
    "answer to them all. End the thread."
)
MAY_HAVE_ACTED = "The agent may have acted on the answer. Look at what it did."
NOT_ACKNOWLEDGED = (
    "The endpoint did not acknowledge the answer, and may have started the graph afresh. Its "
    "state resolver must pass on lineage_id, checkpoint_id and resume_map."
)


class AgUiSource(StoredSource):
    def check(self) -> list[str]:
        transport.reach(self.target, "endpoint")  # Any POST would start a run.
        return []

    def read(self, key: str, back_to: Collection[str] = ()) -> Snapshot | None:
        snapshot = super().read(key, back_to)
        if snapshot is None:
            return None
        pauses: dict[str, set[str]] = {}
        for interrupt_id, place in self._places(key).items():
            pauses.setdefault(place.pause, set()).add(interrupt_id)
        together = tuple(map(frozenset, pauses.values()))
        return replace(snapshot, together=together, why_together=TOGETHER)

    def resume(
        self,
        snapshot: Snapshot,
        answers: Mapping[str, Json],
        markers: Sequence[str],
        last_check: LastCheck,
    ) -> str:
        """Returns when the run has ended. The worker renews the thread's lease meanwhile."""
        key, waiting = snapshot.key, self.store.waiting(snapshot.key)
        places = {name: Place.of(posed) for name, posed in waiting.items()}
        if not places.keys() >= answers.keys():
            raise Unavailable(NO_LONGER_ASKED)
        answered = [(place, answers[each]) for each, place in places.items() if each in answers]
        first = answered[0][0]
        if len(answered) != first.size or any(place.pause != first.pause for place, _ in answered):
            raise Rejected(INCOMPLETE)
        if expired := why_expired(first.expires_at):
            raise Rejected(f"Nothing was sent. {expired}")
        request = resuming(key, answered)

        def leaving() -> None:
            last_check()
            self.store.offer(key, answers)

        try:
            ending = endpoint.run(self.target, request, leaving)
        except (Unavailable, Rejected):
            self.store.retract(key, answers)
            raise
        except Untraceable as error:
            raise Untraceable(f"{error} {MAY_HAVE_ACTED}") from None
        if ending.error:
            # Nothing tells a refusal of the answer from a failure three steps after it.
            raise Untraceable(f"{ending.error} {MAY_HAVE_ACTED}")
        if first.form == Form.TRPC and not ending.acknowledged:
            raise Untraceable(NOT_ACKNOWLEDGED)
        # It is the same work, so the policies that read its metadata must go on applying.
        before = waiting[next(iter(answers))]
        asks = ending.pause.posed(str(request["runId"]), before.metadata) if ending.pause else []
        asks = [replace(each, dropped_metadata=before.dropped_metadata) for each in asks]
        return self.store.answered(key, answers, markers, asks)

    def _places(self, key: str) -> dict[str, Place]:
        return {name: Place.of(posed) for name, posed in self.store.waiting(key).items()}
