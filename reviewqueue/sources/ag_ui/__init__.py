"""Agents behind an AG-UI endpoint. docs/reference/ag-ui.md describes its three forms."""

from reviewqueue.sources.ag_ui.source import AgUiSource

__all__ = ["AgUiSource"]
