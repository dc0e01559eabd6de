"""The confirmation of each change to a thread, and what came of it."""

import uuid
from dataclasses import dataclass, replace

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from reviewqueue.audit import thread_events as record
from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.masks import masks_for
from reviewqueue.items import status as lifecycle
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.models import Inbox
from reviewqueue.sources.base import SourceError
from reviewqueue.threads import commands as changing
from reviewqueue.threads.client import items_of
from reviewqueue.threads.plans import Wish
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import framed


@dataclass(frozen=True)
class Wording:
    name: str
    heading: str
    button: str
    done: str


_WORDING = {
    record.STOP: Wording("stop", "Stop this run?", "Stop the run", "Told the run to stop."),
    record.RESUME: Wording("resume", "Resume this thread?", "Resume", "Resumed."),
    record.REWIND: Wording(
        "rewind",
        "Rewind to this question?",
        "Rewind and ask again",
        "Rewound. The question comes back as a new item.",
    ),
    record.START: Wording("start", "Start a run", "Start the run", "Started."),
    record.DELETE: Wording("delete", "Delete this thread?", "Delete the thread", "Deleted."),
}


@allow(Who.SIGNED_IN, "GET", "POST")
def stop(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    return _change(request, actor, slug, Wish(record.STOP, key))


@allow(Who.ADMINS, "GET", "POST")
def resume(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    return _change(request, actor, slug, Wish(record.RESUME, key))


@allow(Who.ADMINS, "GET", "POST")
def rewind(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    wish = Wish(record.REWIND, key, checkpoint_id=request.GET.get("checkpoint", ""))
    return _change(request, actor, slug, wish)


@allow(Who.ADMINS, "GET", "POST")
def start(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    return _change(request, actor, slug, Wish(record.START, key))


@allow(Who.ADMINS, "GET", "POST")
def start_thread(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    # The thread is named after the confirmation, so that two of them cannot come of one.
    wish = Wish(record.START, request.POST.get("change", ""), new_thread=True)
    return _change(request, actor, slug, wish)


@allow(Who.ADMINS, "GET", "POST")
def delete(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    return _change(request, actor, slug, Wish(record.DELETE, key))


def _change(request: HttpRequest, actor: Actor, slug: str, wish: Wish) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    if request.method == "GET":
        return _confirm(request, actor, inbox, replace(wish, typed="{}"), {}, 200)
    form = request.POST
    wish = replace(
        wish,
        change=form.get("change", ""),
        version=form.get("version", ""),
        typed=form.get("input", ""),
        graph=form.get("graph", ""),
    )
    try:
        outcome = changing.carry_out(actor, inbox, wish)
    except (Conflict, Invalid, NotFound) as error:
        place = "input_error" if getattr(error, "field", None) == "input" else "refusal"
        return _confirm(request, actor, inbox, wish, {place: str(error)}, error.status)
    except SourceError as error:
        outcome = changing.Outcome(record.NOT_DONE, str(error))
    cause = masks_for(inbox).cover_again(outcome.cause)
    if outcome.kind == record.NOT_DONE:
        said: dict[str, object] = {"refusal": f"Nothing was done. {cause}"}
        return _confirm(request, actor, inbox, wish, said, 502)
    if outcome.kind == record.UNKNOWN:
        return _page(request, actor, inbox, wish, {"unknown": cause}, 502)
    messages.success(request, _WORDING[wish.kind].done)
    if wish.kind == record.DELETE:
        return go_to(request, reverse("threads", args=[slug]))
    return go_to(request, reverse("thread", args=[slug, wish.key]))


def _confirm(
    request: HttpRequest,
    actor: Actor,
    inbox: Inbox,
    wish: Wish,
    said: dict[str, object],
    status: int,
) -> HttpResponse:
    change = str(uuid.uuid4())
    afresh = replace(wish, key=change, graph="") if wish.new_thread else wish
    try:
        context = said | {"plan": changing.preview(actor, inbox, afresh), "change": change}
    except (Conflict, NotFound, SourceError) as error:
        context = said | {"obstacle": str(error)}
        if not said:
            status = 502 if isinstance(error, SourceError) else error.status
    else:
        items = list(items_of(inbox, [afresh.key]).order_by("pk"))
        context["unfinished"] = [each for each in items if each.status in lifecycle.UNFINISHED]
        if wish.checkpoint_id:
            context["asked"] = [each for each in items if each.checkpoint_id == wish.checkpoint_id]
    return _page(request, actor, inbox, wish, context, status)


def _page(
    request: HttpRequest,
    actor: Actor,
    inbox: Inbox,
    wish: Wish,
    context: dict[str, object],
    status: int,
) -> HttpResponse:
    if wish.new_thread and "unknown" not in context:
        back = reverse("threads", args=[inbox.slug])
    else:
        back = reverse("thread", args=[inbox.slug, wish.key])
    context |= {"inbox": inbox, "wish": wish, "wording": _WORDING[wish.kind], "back": back}
    return framed(request, actor, "threads", "threads/confirm.html", context, status)
