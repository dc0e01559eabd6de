"""Under a server's own auth, an answer runs as the inbox's key, and not as whoever asked."""

from reviewqueue.models import Inbox, Item


def resumes_as(inbox: Inbox) -> str:
    """Blank until one of its answers has run: only that run says who its key is."""
    answered = inbox.threads.filter(resumed_as__gt="").order_by("-pk")
    return answered.values_list("resumed_as", flat=True).first() or ""


def other_than_starters(inbox: Inbox) -> str:
    """Who its answers run as, if someone else has started any of its threads."""
    name = resumes_as(inbox)
    return name if name and inbox.threads.exclude(started_as__in=["", name]).exists() else ""


def other_than_starter(item: Item) -> str:
    """Who its answer runs as, if someone else started its thread."""
    started_as = item.thread.started_as.real()
    if not started_as or item.status in (Item.Status.SUPERSEDED, Item.Status.DISMISSED):
        return ""
    name = item.thread.resumed_as or resumes_as(item.inbox)
    return "" if name == started_as else name
