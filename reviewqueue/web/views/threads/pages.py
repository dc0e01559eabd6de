"""An inbox's threads, as its deployment has them now."""

import json
from collections import defaultdict
from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Inbox, Item
from reviewqueue.models.items import headline_column
from reviewqueue.sources.base import SourceError
from reviewqueue.sources.langgraph import checkpoints
from reviewqueue.threads import commands, history, run_status
from reviewqueue.threads.client import (
    BESIDE_SECONDS,
    PAGE_SECONDS,
    STATUSES,
    ThreadClient,
    connect,
    items_of,
)
from reviewqueue.web.failures import failure
from reviewqueue.web.guard import Who, allow
from reviewqueue.web.numbers import number
from reviewqueue.web.page_context import render_page
from reviewqueue.web.threads import tree
from reviewqueue.web.views.threads import parts

MOST_ITEMS = 200


@allow(Who.SIGNED_IN)
def index(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    status = request.GET.get("status") or "all"
    if status not in STATUSES:
        raise Invalid(f"A thread's status is one of: {', '.join(STATUSES)}.")
    offset = number(request.GET.get("offset", ""), digits=9) or 0
    context: dict[str, object] = {
        "inbox": inbox,
        "status": status,
        "statuses": STATUSES,
        "offset": offset,
    }
    try:
        with connect(inbox, PAGE_SECONDS) as client:
            page = client.page(status, offset)
    except SourceError as error:
        context["failure"] = str(error)
        return render_page(request, actor, "threads", "threads/index.html", context, 502)
    items = items_of(inbox, [row.key for row in page.threads])
    latest = dict(items.order_by("pk").values_list("thread__key", headline_column()))
    context["older"] = page.older
    context["rows"] = [
        (row, latest.get(row.key, ""), checkpoints.when(row.updated_at)) for row in page.threads
    ]
    return render_page(request, actor, "threads", "threads/index.html", context)


@allow(Who.SIGNED_IN)
def thread(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    """Whole, so that it works without JavaScript. Only a run in flight is followed by htmx."""
    inbox = access.find_inbox(actor, slug)
    limit = max(history.SHOWN, min(number(request.GET.get("checkpoints", "")) or 0, history.MOST))
    items = list(items_of(inbox, [key]).order_by("-pk")[:MOST_ITEMS])
    context: dict[str, object] = {"inbox": inbox, "key": key, "items": items}
    context["any_erased"] = any(each.erased_at for each in items)
    status = 200
    try:
        with connect(inbox, PAGE_SECONDS) as client:
            listed = client.thread(key)
            state = client.state(key)
            run = run_status.foremost(client.source.runs(key))
            look = run_status.standing(client, key, run, state)
            context |= _history(client, key, limit, items)
    except SourceError as error:
        context["failure"], status = str(error), 502
    else:
        context |= {"listed": listed, "updated_at": checkpoints.when(listed.updated_at)}
        context |= parts.conversation_of(state) | parts.state_of(state)
        context |= parts.run_context(actor, inbox, key, look, None)
        context["follows"] = look.in_flight
    context["changes"] = commands.made_here(inbox, key)
    return render_page(request, actor, "threads", "threads/thread.html", context, status)


@allow(Who.SIGNED_IN)
def studio(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    """A redirect, so that no page waits for the deployment to say where it is hosted."""
    inbox = access.find_inbox(actor, slug)
    try:
        with connect(inbox, BESIDE_SECONDS) as client:
            client.thread(key)
            return HttpResponseRedirect(client.source.studio_url(key))
    except SourceError as error:
        return _unreadable(request, inbox, error)


@allow(Who.SIGNED_IN)
def download(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    try:
        with connect(inbox, PAGE_SECONDS) as client:
            client.thread(key)
            root, *inner = client.state(key).scopes
    except SourceError as error:
        return _unreadable(request, inbox, error)
    subgraphs = [{"path": scope.path, "values": scope.values} for scope in inner]
    return HttpResponse(
        json.dumps({"values": root.values, "subgraphs": subgraphs}),
        content_type="application/json",
        headers={"Content-Disposition": 'attachment; filename="state.json"'},
    )


def _history(
    client: ThreadClient, key: str, limit: int, items: Sequence[Item]
) -> dict[str, object]:
    # Each checkpoint comes with all its values, so this can fail where the state did not.
    try:
        steps = history.steps(client.history(key, limit))
    except SourceError as error:
        return {"history_failure": client.said(str(error))}
    asked = defaultdict(list)
    for item in reversed(items):
        asked[item.checkpoint_id].append(item)
    more = min(limit * 5, history.MOST) if len(steps) == limit < history.MOST else 0
    return {
        "steps": [
            (step, drawn, asked[step.checkpoint.id])
            for step, drawn in zip(steps, tree.slices(steps), strict=True)
        ],
        "cut_short": history.cut_short(steps),
        "more_checkpoints": more,
        "can_rewind": client.source.can_rewind(),
    }


def _unreadable(request: HttpRequest, inbox: Inbox, error: SourceError) -> HttpResponse:
    return failure(request, 502, f"The thread could not be read from {inbox.name}. {error}")
