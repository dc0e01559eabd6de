"""One application of a file: its choices, its steps, and what it has to say."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel

from inbox.config import keys
from inbox.config.keys import Key
from reviewqueue.core.access import Actor
from reviewqueue.core.transactions import write_transaction
from reviewqueue.inboxes.handover import Handover
from reviewqueue.lib.errors import Invalid

T = TypeVar("T")
Step = Callable[[], None]


@dataclass
class Run:
    actor: Actor
    environment: Mapping[str, str] = field(repr=False)
    prune: bool
    threads: Handover = field(default_factory=Handover)
    # Dictionaries, so that a step which is tried again says nothing twice.
    warnings: dict[str, None] = field(default_factory=dict)
    kept: dict[str, None] = field(default_factory=dict)

    def warn(self, key: Key, *warnings: str) -> None:
        self.warnings |= {f"{keys.written(key)}: {each}": None for each in warnings if each}

    def secret(self, variable: str | None) -> str:
        """Blank if it is unset. CI systems give an empty one for a secret that they lack."""
        return self.environment.get(variable or "", "").strip()

    def given(self, table: BaseModel) -> dict[str, Any]:
        """With --prune, a key that is left out has its default."""
        return table.model_dump(exclude_unset=not self.prune)

    def removes(self, *key: str) -> bool:
        """Whether something that is stored, and is not in the file, is to go."""
        if not self.prune:
            self.kept[keys.written(key)] = None
        return self.prune

    def merged(self, key: Key, stored: Mapping[str, T], wanted: Mapping[str, T]) -> dict[str, T]:
        """In the file's order. What is kept stays behind the entry that it followed."""
        behind: dict[str | None, dict[str, T]] = {}
        previous = None
        for name, value in stored.items():
            if name in wanted:
                previous = name
            elif not self.removes(*map(str, key), name):
                behind.setdefault(previous, {})[name] = value
        result = behind.get(None, {})
        for name, value in wanted.items():
            result |= {name: value} | behind.get(name, {})
        return result


def take(steps: Iterable[Step]) -> None:
    """A step that is refused is tried again after the others, for as long as any succeeds.

    So the file's order does not matter: an admin can hand over to another, and an inbox can take
    the graph of one that goes.
    """
    waiting = list(steps)
    while waiting:
        refused: list[tuple[Step, Invalid]] = []
        for step in waiting:
            try:
                with write_transaction():
                    step()
            except Invalid as refusal:
                refused.append((step, refusal))
        if len(refused) == len(waiting):
            raise refused[0][1]
        waiting = [step for step, _ in refused]
