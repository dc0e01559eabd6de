"""For agents that push their questions. It imports nothing of the server.

See docs/reference/client.md.

This folder is also built alone, as review_inbox_client, so its imports of itself are relative.
"""

from .approvals import Approvals, AsyncApprovals
from .clients import AsyncClient, Client
from .errors import Closed, InboxError, NotJson, Refused, ThreadConflict, TimedOut
from .tool_calls import Outcome, ToolCall, Verdict

__all__ = [
    "Approvals",
    "AsyncApprovals",
    "AsyncClient",
    "Client",
    "Closed",
    "InboxError",
    "NotJson",
    "Outcome",
    "Refused",
    "ThreadConflict",
    "TimedOut",
    "ToolCall",
    "Verdict",
]
