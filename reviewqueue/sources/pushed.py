"""For agents that cannot list what they wait on: their questions are kept in a store of ours."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.model import RawQuestion
from reviewqueue.sources.base import LastCheck, Listed, Rejected, Run, Snapshot, Target

NO_LONGER_ASKED = "The agent no longer asks this question."


@dataclass(frozen=True)
class Posed:
    """A question, under the agent's own name for it."""

    key: str
    asked: RawQuestion
    metadata: JsonObject = field(default_factory=dict)
    context: Json = None  # Whatever its source needs in order to answer it. It is never shown.
    dropped_metadata: dict[str, str] = field(default_factory=dict)  # The other keys, and why.


@dataclass(frozen=True)
class Callback:
    body: str  # CEL. Blank is the default body.
    end_body: str
    deduplicates: bool


@dataclass(frozen=True)
class Outgoing:
    """The decision that is being sent."""

    marker: str
    decided_at: str
    decided_by: str
    verdict: str
    text: str
    attempts: int
    in_doubt: bool  # An earlier attempt may have arrived.
    interrupt_id: str  # The question on which it was made.
    items: Mapping[str, int]  # What it settles, by interrupt id. For an ending, the siblings too.


class Store(Protocol):
    """One inbox's pushed questions. `key` is a thread's, and `ids` are interrupt ids."""

    def threads(self, offset: int, limit: int) -> list[Listed]:
        """Those with a question waiting."""

    def thread(self, key: str) -> Listed | None: ...

    def read(self, key: str, back_to: Collection[str] = ()) -> Snapshot | None: ...

    def waiting(self, key: str) -> dict[str, Posed]:
        """By interrupt id, oldest first."""

    def outgoing(self, key: str) -> Outgoing: ...

    def offer(self, key: str, ids: Collection[str]) -> None:
        """Call just before a request leaves. Raises Unavailable unless all of them still wait."""

    def retract(self, key: str, ids: Collection[str]) -> None:
        """The request that was offered certainly did nothing."""

    def answered(
        self, key: str, ids: Collection[str], markers: Sequence[str], asks: Sequence[Posed] = ()
    ) -> str:
        """The agent has these answers, and now asks those questions. Gives a run's id."""

    def hand_over(self, key: str, ids: Collection[str], markers: Sequence[str]) -> str:
        """`offer` and `answered` in one step, for answers that the agent collects itself."""

    def ended(self, key: str, ids: Collection[str]) -> None: ...

    def callback(self) -> Callback: ...

    def signing_secrets(self) -> list[str]: ...


class StoredSource:
    """All of a Source but `check` and `resume`."""

    def __init__(self, target: Target, store: Store) -> None:
        self.target, self.store = target, store

    def threads(self, *, paused_only: bool, offset: int, limit: int) -> list[Listed]:
        # A poll would find no news: whatever changes the store also mirrors the change.
        return self.store.threads(offset, limit) if paused_only else []

    def thread(self, key: str) -> Listed | None:
        return self.store.thread(key)

    def may_be_asking(self, listed: Listed) -> bool:
        return True

    def read(self, key: str, back_to: Collection[str] = ()) -> Snapshot | None:
        return self.store.read(key, back_to)

    def end(self, snapshot: Snapshot, last_check: LastCheck) -> None:
        last_check()
        self.store.ended(snapshot.key, self.store.outgoing(snapshot.key).items)

    def copy(self, snapshot: Snapshot, last_check: LastCheck) -> None:
        raise Rejected("Only the agent can ask this question again.")

    def edited_before(self, key: str, checkpoint_id: str, run: Run, subgraph: str = "") -> bool:
        return False

    def repeats_ids(self) -> bool:
        return False

    def close(self) -> None:
        pass
