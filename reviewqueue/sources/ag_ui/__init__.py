"""Agents behind an AG-UI endpoint. docs/ag-ui.md describes the three forms that it speaks."""

from reviewqueue.sources.ag_ui.source import AgUiSource

__all__ = ["AgUiSource"]
