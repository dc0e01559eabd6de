"""Everything that talks to an agent."""

from importlib import import_module

from reviewqueue.sources.base import Source, Target
from reviewqueue.sources.pushed import Store

# By name, so that a process which only serves pages does not load their libraries.
KINDS = {
    "langgraph": "reviewqueue.sources.langgraph.source:LangGraphSource",
    "push": "reviewqueue.sources.push:PushSource",
    "ag_ui": "reviewqueue.sources.ag_ui:AgUiSource",
}


def connect(kind: str, target: Target, store: Store | None = None) -> Source:
    """A kind that keeps its questions in a store is given one."""
    module, name = KINDS[kind].split(":")
    build = getattr(import_module(module), name)
    source: Source = build(target, store) if store else build(target)
    return source
