"""For agents that push their questions. It imports nothing of the server. See docs/client.md."""

from inbox.client.clients import AsyncClient, Client
from inbox.client.errors import Closed, InboxError, NotJson, Refused, ThreadConflict, TimedOut

__all__ = [
    "AsyncClient",
    "Client",
    "Closed",
    "InboxError",
    "NotJson",
    "Refused",
    "ThreadConflict",
    "TimedOut",
]
