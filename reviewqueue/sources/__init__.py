"""Everything that talks to an agent."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from reviewqueue.sources.kinds import KINDS

if TYPE_CHECKING:  # The command line's --help reads the kinds, and should load nothing else.
    from reviewqueue.sources.base import Source, Target
    from reviewqueue.sources.pushed import Store


def connect(kind: str, target: "Target", store: "Store | None" = None) -> "Source":
    """A kind that keeps its questions in a store is given one."""
    build = resolve_name(KINDS[kind].source)
    source: Source = build(target, store) if store else build(target)
    return source
