"""Everything that talks to an agent."""

from importlib import import_module

from reviewqueue.sources.base import Source, Target

# By name, so that a process which only serves pages does not load their libraries.
KINDS = {"langgraph": "reviewqueue.sources.langgraph.source:LangGraphSource"}


def connect(kind: str, target: Target) -> Source:
    module, name = KINDS[kind].split(":")
    source: Source = getattr(import_module(module), name)(target)
    return source
