"""Asks a deployment whether it has an inbox's graph."""

from contextlib import closing
from typing import Protocol, runtime_checkable

from reviewqueue.sources.base import Target

SECONDS = 3  # An admin is waiting, and the inbox is saved whether or not a reply comes.


@runtime_checkable
class GraphChecking(Protocol):
    def missing_graph(self) -> str:
        """Says that the target's graph does not exist. Blank if it does, or if it cannot tell."""


def missing_graph(target: Target) -> str:
    # A process that only serves pages loads the client when it first needs it.
    from reviewqueue.sources.langgraph.threads import ThreadSource

    with closing(ThreadSource(target, SECONDS)) as source:
        return source.missing_graph()
