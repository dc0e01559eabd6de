"""The confirmation of each change to a thread, and what came of it."""

import uuid
from dataclasses import dataclass, replace

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from reviewqueue.audit import thread_events
from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.masks import masks_for
from reviewqueue.fields.text import plain_newlines
from reviewqueue.items.status import UNFINISHED
from reviewqueue.lib.errors import Conflict, Forbidden, Invalid, NotFound
from reviewqueue.models import Inbox
from reviewqueue.sources.base import SourceError
from reviewqueue.threads import commands
from reviewqueue.threads.client import items_of
from reviewqueue.threads.plans import ThreadCommand
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page
from reviewqueue.web.threads import render as thread_html


@dataclass(frozen=True)
class Wording:
    name: str
    heading: str
    button: str
    done: str


_WORDING = {
    thread_events.STOP: Wording("stop", "Stop this run?", "Stop the run", "Told the run to stop."),
    thread_events.RESUME: Wording("resume", "Resume this thread?", "Resume", "Resumed."),
    thread_events.REWIND: Wording(
        "rewind",
        "Rewind to this question?",
        "Rewind and ask again",
        "Rewound. The question comes back as a new item.",
    ),
    thread_events.START: Wording("start", "Start a run", "Start the run", "Started."),
    thread_events.DELETE: Wording("delete", "Delete this thread?", "Delete the thread", "Deleted."),
    thread_events.MESSAGE: Wording("message", "Send a message", "Send the message", "Sent."),
}


@allow(Who.SIGNED_IN, "GET", "POST")
def stop(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    return _change(request, actor, slug, ThreadCommand(thread_events.STOP, key))


@allow(Who.ADMINS, "GET", "POST")
def resume(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    return _change(request, actor, slug, ThreadCommand(thread_events.RESUME, key))


@allow(Who.ADMINS, "GET", "POST")
def rewind(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    command = ThreadCommand(
        thread_events.REWIND, key, checkpoint_id=request.GET.get("checkpoint", "")
    )
    return _change(request, actor, slug, command)


@allow(Who.ADMINS, "GET", "POST")
def start(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    return _change(request, actor, slug, ThreadCommand(thread_events.START, key))


@allow(Who.ADMINS, "GET", "POST")
def start_thread(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    # The thread is named after the confirmation, so that two of them cannot come of one.
    command = ThreadCommand(thread_events.START, request.POST.get("change", ""), new_thread=True)
    return _change(request, actor, slug, command)


@allow(Who.ADMINS, "GET", "POST")
def delete(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    return _change(request, actor, slug, ThreadCommand(thread_events.DELETE, key))


@allow(Who.SIGNED_IN, "GET", "POST")
def message(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    return _change(request, actor, slug, ThreadCommand(thread_events.MESSAGE, key))


def _change(request: HttpRequest, actor: Actor, slug: str, command: ThreadCommand) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    is_message = command.kind == thread_events.MESSAGE
    if request.method == "GET":
        blank = "" if is_message else "{}"
        return _confirm(request, actor, inbox, replace(command, typed=blank), {}, 200)
    form = request.POST
    command = replace(
        command,
        change=form.get("change", ""),
        version=form.get("version", ""),
        typed=plain_newlines(form.get("text", "")) if is_message else form.get("input", ""),
        graph=form.get("graph", ""),
    )
    try:
        outcome = commands.carry_out(actor, inbox, command)
    except (Conflict, Invalid, NotFound) as error:
        place = "input_error" if getattr(error, "field", None) in ("input", "text") else "refusal"
        return _confirm(request, actor, inbox, command, {place: str(error)}, error.status)
    except Forbidden as error:
        if not (is_message and access.may_decide(actor, inbox)):
            raise
        # Messages were turned off while this one was being written.
        return _page(request, actor, inbox, command, {"refusal": str(error)}, error.status)
    except SourceError as error:
        outcome = commands.Outcome(thread_events.NOT_DONE, str(error))
    cause = masks_for(inbox).cover_again(outcome.cause)
    if outcome.kind == thread_events.NOT_DONE:
        said: dict[str, object] = {"refusal": f"Nothing was done. {cause}"}
        return _confirm(request, actor, inbox, command, said, 502)
    if outcome.kind == thread_events.UNKNOWN:
        return _page(request, actor, inbox, command, {"unknown": cause}, 502)
    messages.success(request, _WORDING[command.kind].done)
    if command.kind == thread_events.DELETE:
        return go_to(request, reverse("threads", args=[slug]))
    return go_to(request, reverse("thread", args=[slug, command.key]))


def _confirm(
    request: HttpRequest,
    actor: Actor,
    inbox: Inbox,
    command: ThreadCommand,
    said: dict[str, object],
    status: int,
) -> HttpResponse:
    change = str(uuid.uuid4())
    afresh = replace(command, key=change, graph="") if command.new_thread else command
    try:
        plan = commands.preview(actor, inbox, afresh)
    except (Conflict, NotFound, SourceError) as error:
        context = said | {"obstacle": str(error)}
        if not said:
            status = 502 if isinstance(error, SourceError) else error.status
    else:
        context = said | {"plan": plan, "change": change}
        context["follows"] = plan.follows and thread_html.said(plan.follows)
        items = list(items_of(inbox, [afresh.key]).order_by("pk"))
        context["unfinished"] = [each for each in items if each.status in UNFINISHED]
        if command.checkpoint_id:
            context["asked"] = [
                each for each in items if each.checkpoint_id == command.checkpoint_id
            ]
    return _page(request, actor, inbox, command, context, status)


def _page(
    request: HttpRequest,
    actor: Actor,
    inbox: Inbox,
    command: ThreadCommand,
    context: dict[str, object],
    status: int,
) -> HttpResponse:
    if command.new_thread and "unknown" not in context:
        back = reverse("threads", args=[inbox.slug])
    else:
        back = reverse("thread", args=[inbox.slug, command.key])
    context |= {"inbox": inbox, "command": command, "wording": _WORDING[command.kind], "back": back}
    return render_page(request, actor, "threads", "threads/confirm.html", context, status)
