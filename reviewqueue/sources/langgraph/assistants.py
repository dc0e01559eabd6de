"""Which graphs and assistants a server has."""

import uuid

from reviewqueue.sources.base import Rejected
from reviewqueue.sources.langgraph import replies
from reviewqueue.sources.langgraph.calls import Caller

PAGE = 100  # The most that every server gives.


def graphs(server: Caller) -> list[str]:
    found: set[str] = set()
    for offset in range(0, 100 * PAGE, PAGE):
        page = replies.objects(server.post("/assistants/search", {"offset": offset, "limit": PAGE}))
        found.update(replies.required(row, "graph_id") for row in page)
        if len(page) < PAGE:
            break
    return sorted(found)


def exists(server: Caller, assistant: str) -> bool:
    try:
        return is_id(assistant) and bool(server.get(f"/assistants/{assistant}"))
    except Rejected:
        return False


def is_id(text: str) -> bool:
    try:
        return str(uuid.UUID(text)) == text
    except ValueError:
        return False
