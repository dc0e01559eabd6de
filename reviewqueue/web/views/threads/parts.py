"""The pieces of a thread that a page loads on their own, so that nothing waits for them."""

from collections.abc import Callable, Sequence
from functools import partial
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.masks import masks_for, masks_of
from reviewqueue.items.content import shown_question
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import NotFound
from reviewqueue.models import Inbox, Item
from reviewqueue.sources.base import AT_STAGE, SourceError
from reviewqueue.sources.langgraph.checkpoints import State
from reviewqueue.sources.langgraph.run_events import Cursor
from reviewqueue.threads import messages, run_status
from reviewqueue.threads.client import BESIDE_SECONDS, connect, items_of
from reviewqueue.threads.conversation import Call, Message, conversations, last_words
from reviewqueue.threads.run_status import RunPhase, RunStatus
from reviewqueue.web.guard import Who, allow
from reviewqueue.web.numbers import number
from reviewqueue.web.threads import render as thread_html

# A tab left open on a long run settles down to the slower pace.
QUICK_LOOKS, QUICK_PACE, SLOW_PACE = 120, "1s", "5s"
_CARRIED = ("item", "run", "after", "speaker", "redrawn")


@allow(Who.SIGNED_IN)
def conversation(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    item = _item(inbox, key, request.GET.get("item", ""))
    show = partial(conversation_of, asked=_calls_of(item) if item else ())
    return _from_state(request, inbox, key, "conversation", show)


@allow(Who.SIGNED_IN)
def state(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    return _from_state(request, access.find_inbox(actor, slug), key, "state", state_of)


@allow(Who.SIGNED_IN)
def run(request: HttpRequest, actor: Actor, slug: str, key: str) -> HttpResponse:
    """Each reply adds to the log, and holds the request for the next look if there is one."""
    inbox = access.find_inbox(actor, slug)
    asked = {name: request.GET.get(name, "") for name in _CARRIED}
    item = _item(inbox, key, asked["item"])
    context: dict[str, object]
    try:
        look = _look(inbox, key, item, asked["run"], Cursor.parse(asked["after"]))
        result, replaces_log = _result(look, item), False
        if result and asked["speaker"] and not asked["redrawn"]:
            # The page's log has the result's words in it already, so it is drawn afresh.
            whole, asked["redrawn"] = _look(inbox, key, item, "", Cursor()), "yes"
            if replaces_log := bool(whole.heard.events):
                look, asked["speaker"] = whole, ""
    except (SourceError, NotFound) as error:
        context = {"failure": str(error)}
        goes_on, looks = isinstance(error, SourceError), QUICK_LOOKS
    else:
        context = run_context(actor, inbox, key, look, item)
        context["outdates_page"] = item is None and not look.in_flight
        events = thread_html.without(result, look.heard.events) if result else look.heard.events
        context["log"], asked["speaker"] = thread_html.run_log(events, asked["speaker"])
        context["replaces_log"] = replaces_log
        asked |= {"run": look.run_id, "after": str(look.heard.cursor)}
        awaited = look.stage == RunPhase.ASKING and not context["next_items"]
        unread = not look.heard.ended and bool(look.heard.events)
        goes_on = look.in_flight or look.stage == RunPhase.UNSENT or awaited or unread
        looks = (number(request.GET.get("looks", "")) or 0) + 1
    status = render_to_string("threads/run_status.html", context | {"actor": actor})
    shown = jsontext.digest(status)[:12]
    # An unchanged status is left alone, or a screen reader would say it every second.
    context["status"] = status if shown != request.GET.get("shown") else ""
    if goes_on:
        query = urlencode(asked | {"shown": shown, "looks": looks})
        context["next_look"] = f"{reverse('thread_run', args=[slug, key])}?{query}"
        context["pace"] = QUICK_PACE if looks < QUICK_LOOKS else SLOW_PACE
    return render(request, "threads/run_look.html", context)


def conversation_of(state: State, asked: Sequence[Call] = ()) -> dict[str, object]:
    return {"conversations": thread_html.conversations(conversations(state.scopes), asked)}


def state_of(state: State) -> dict[str, object]:
    return {"scopes": [(scope, thread_html.state_tree(scope.values)) for scope in state.scopes]}


def run_context(
    actor: Actor, inbox: Inbox, key: str, look: RunStatus, item: Item | None
) -> dict[str, object]:
    context: dict[str, object] = {"inbox": inbox, "key": key, "look": look, "item": item}
    waiting = items_of(inbox, [key], (Item.Status.OPEN, Item.Status.DECIDED))
    waiting = waiting.exclude(pk=item.pk if item else 0)
    if look.stage == RunPhase.FINISHED:  # Which is how a run that waits at a stage ends, too.
        waiting = waiting.filter(position=AT_STAGE)
    asks = look.stage in (RunPhase.ASKING, RunPhase.MOVED_ON, RunPhase.FINISHED) or look.blocked
    context["next_items"] = list(waiting.order_by("pk")[:10]) if asks else []
    context["may_stop"] = look.in_flight and access.may_decide(actor, inbox)
    is_over = look.stage in (RunPhase.FINISHED, RunPhase.MOVED_ON) and not context["next_items"]
    context["may_message"] = is_over and messages.is_offered(actor, inbox, key)
    if result := _result(look, item):
        context["result"] = thread_html.said(result)
    elif item and look.state and look.stage == RunPhase.FINISHED:
        context["result"] = thread_html.state_tree(look.state.scopes[0].values)
    return context


def _result(look: RunStatus, item: Item | None) -> Message | None:
    """The words that an item's run ended with."""
    finished = item and look.stage == RunPhase.FINISHED
    return last_words(look.state.scopes) if finished and look.state else None


def _look(inbox: Inbox, key: str, item: Item | None, run_id: str, cursor: Cursor) -> RunStatus:
    if item:
        delivery = item.deliveries.order_by("pk").last()
        if delivery is None or not delivery.run_id:
            return run_status.without_a_run(delivery)
        cursor, run_id = cursor if run_id == delivery.run_id else Cursor(), delivery.run_id
    with connect(inbox, BESIDE_SECONDS) as client:
        client.thread(key)
        return run_status.look(client, key, run_id, cursor)


def _calls_of(item: Item) -> list[Call]:
    """Masked as a thread's state is, with no numbers."""
    real, masks = masks_of(item).real_question(shown_question(item)), masks_for(item.inbox)
    return [Call("", part.name, masks.hide(part.args)) for part in real.parts]


def _item(inbox: Inbox, key: str, given: str) -> Item | None:
    if not given:
        return None
    item = items_of(inbox, [key]).filter(pk=number(given) or 0).first()
    if item is None:
        raise NotFound("This thread has no such item in this inbox.")
    return item


def _from_state(
    request: HttpRequest,
    inbox: Inbox,
    key: str,
    part: str,
    show: Callable[[State], dict[str, object]],
) -> HttpResponse:
    try:
        with connect(inbox, BESIDE_SECONDS) as client:
            client.thread(key)
            found = client.state(key)
    except (SourceError, NotFound) as error:
        # Said where the part would be, and not as an alert: the item can still be decided.
        context = {"part": part, "failure": str(error), "again": request.get_full_path()}
        return render(request, "threads/not_loaded.html", context)
    return render(request, f"threads/{part}.html", show(found) | {"inbox": inbox, "key": key})
