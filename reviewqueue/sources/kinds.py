"""One record for each kind of inbox. Other code asks what a kind can do, never which it is."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SourceKind:
    name: str  # As it is stored, and given in the API and on the command line.
    label: str
    source: str  # Its class, by path, so that a process which only serves pages does not load it.
    hint: str = ""  # For an admin who is choosing a kind.
    has_url: bool = True
    # A deployment whose threads can be listed, read before a send, browsed and changed.
    has_threads: bool = False
    # Agents post their questions, which the inbox keeps in a store of its own.
    takes_pushes: bool = False
    # Answers can be posted to a URL that an admin gives, with a body of their choosing.
    has_callback: bool = False
    # The inbox starts runs at its URL, and a push holds the events of an interrupted run.
    starts_runs: bool = False
    # A question that was replaced or withdrawn can be asked afresh.
    can_ask_afresh: bool = False
    # For each inbox and worker, so that one that hangs ties up only its own share.
    deliveries_at_once: int = 4


LANGGRAPH = SourceKind(
    name="langgraph",
    label="LangGraph server",
    source="reviewqueue.sources.langgraph.source:LangGraphSource",
    has_threads=True,
)
PUSH = SourceKind(
    name="push",
    label="Pushed questions",
    source="reviewqueue.sources.push:PushSource",
    hint="For an agent that runs anywhere else. It posts each question to the API, with a token "
    "that you make next.",
    has_url=False,
    takes_pushes=True,
    has_callback=True,
    can_ask_afresh=True,
)
AG_UI = SourceKind(
    name="ag_ui",
    label="AG-UI endpoint",
    source="reviewqueue.sources.ag_ui:AgUiSource",
    takes_pushes=True,
    starts_runs=True,
    deliveries_at_once=32,  # Each listens for as long as its run takes.
)

KINDS = {kind.name: kind for kind in (LANGGRAPH, PUSH, AG_UI)}
DEFAULT_KIND = LANGGRAPH.name


def kinds_that(can: Callable[[SourceKind], bool]) -> list[str]:
    """Their names, for a query to filter by."""
    return [name for name, kind in KINDS.items() if can(kind)]
