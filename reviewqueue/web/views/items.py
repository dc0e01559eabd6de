"""One item: seeing it, answering it, and acting on its thread."""

import json
import re
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from reviewqueue.actions.telling import shortened
from reviewqueue.core import access, admission
from reviewqueue.core.access import Actor
from reviewqueue.core.masks import masks_for, masks_of
from reviewqueue.decisions import decide
from reviewqueue.decisions.recording import Timing
from reviewqueue.display import visible
from reviewqueue.lib.errors import Conflict
from reviewqueue.masking.masks import Masks
from reviewqueue.models import Decision, Item
from reviewqueue.policies.context import ItemContext
from reviewqueue.privacy import revealing
from reviewqueue.questions.model import Answer, InvalidAnswer
from reviewqueue.queue import presence
from reviewqueue.web import panes
from reviewqueue.web.guard import Who, allow, is_htmx
from reviewqueue.web.item_pane import ItemPane
from reviewqueue.web.set_aside import all_entered

AGREE = "agree:"


@allow(Who.SIGNED_IN)
def item(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    context = ItemContext.load(actor, item_id)
    admission.require_room_for(request, context.item)
    presence.look_at(actor, context.item, only=True)
    response = _show(request, ItemPane(context))
    if is_htmx(request):
        # htmx follows redirects unseen, so this is where it learns which item is on screen.
        header = (
            "HX-Replace-Url" if request.headers.get("HX-Trigger") == "reload" else "HX-Push-Url"
        )
        response[header] = request.get_full_path()
    return response


@allow(Who.SIGNED_IN)
def payload(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    found = access.find_item(actor, item_id)
    admission.require_room_for(request, found)
    sent = found.content.asked().payload
    shown = sent if revealing.is_revealed(actor, found) else masks_of(found).hide(sent)
    return HttpResponse(json.dumps(shown, indent=2), content_type="text/plain")


@allow(Who.SIGNED_IN, "POST")
def answer(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    """Decides when a sending button was pressed, and otherwise draws the form again."""
    context = ItemContext.load(actor, item_id)
    version = request.POST.get("version", "")
    try:
        decide.require_answerable(context)
        pane = ItemPane(context, request.POST.dict())
        if version != pane.version or pane.draft_is_stale:
            raise decide.FormChanged
        if not pane.form.sending:
            if not pane.answerable:  # Given no form and no refusal, a page posts its draft again.
                raise Conflict(pane.policy.obstacle or str(decide.FormChanged()))
            return _show(request, pane)
        if (answers := _answers(pane, request.POST["send"])) is not None:
            hold = context.item.inbox.undo_time
            decision = decide.decide_on(
                context,
                answers,
                version,
                hold,
                pane.reason,
                pane.real_draft,
                _timing(request),
                pane.reason_label,
            )
            return _move_on(request, actor, decision)
    except Conflict as refusal:
        return _refused(request, actor, item_id, refusal)
    except InvalidAnswer as invalid:
        pane.add_problems(invalid.problems)
    pane.refusal = "Nothing was sent. See the message beside the field."
    return _show(request, pane, 422)


@allow(Who.SIGNED_IN, "POST")
def preview(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    """The diff and the exact value, as the reviewer types."""
    context = ItemContext.load(actor, item_id)
    context.require_decider()
    pane = ItemPane(context, request.POST.dict())
    if pane.item.status != Item.Status.OPEN or request.POST.get("version") != pane.version:
        return HttpResponse(status=204)
    pane.exact = _exact(pane)
    return render(request, "item/previews.html", {"pane": pane})


@allow(Who.SIGNED_IN, "GET", "POST")
def end_thread(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    context = ItemContext.load(actor, item_id)
    context.require_thread_ender()
    reason = request.POST.get("reason", "").replace("\r\n", "\n")
    label = request.POST.get("reason_label", "")
    end = partial(decide.end_thread, reason=reason, timing=_timing(request), reason_label=label)
    return _confirmed(request, context, Decision.Action.END_THREAD, end)


@allow(Who.SIGNED_IN, "GET", "POST")
def ask_again(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    context = ItemContext.load(actor, item_id)
    context.require_decider()
    again = partial(decide.ask_again, timing=_timing(request))
    return _confirmed(request, context, Decision.Action.ASK_AGAIN, again)


def _confirmed(
    request: HttpRequest,
    context: ItemContext,
    action: str,
    act: Callable[[Actor, int, str, timedelta], Decision],
) -> HttpResponse:
    actor, item = context.actor, context.item
    refusal = reason_error = ""
    if request.method == "POST":
        try:
            decision = act(actor, item.pk, request.POST.get("version", ""), item.inbox.undo_time)
            return _move_on(request, actor, decision)
        except Conflict as conflict:
            refusal = str(conflict)
        except InvalidAnswer as invalid:
            reason_error = str(invalid)
        context = ItemContext.load(actor, item.pk)  # What stopped it may have changed the item.
    typed = {name: request.POST.get(name, "") for name in ("reason", "reason_label")}
    pane = ItemPane(context, typed, refusal, confirming=action, reason_error=reason_error)
    if not (pane.may_end if action == Decision.Action.END_THREAD else pane.may_ask_again):
        pane = ItemPane(context, refusal=refusal, not_taken=all_entered(typed) or None)
    return _show(request, pane, 409 if refusal else 422 if reason_error else 200)


def _timing(request: HttpRequest) -> Timing:
    """A page without JavaScript reports no time."""
    reported = request.headers.get("On-Screen-Ms", "")
    return Timing(round(int(reported) / 1000, 1) if re.fullmatch("[0-9]{1,10}", reported) else None)


def _answers(pane: ItemPane, button: str) -> list[Answer] | None:
    """The button that agrees names the decision whose answers it takes over."""
    if not button.startswith(AGREE):
        return pane.form.answers()
    if button not in (f"{AGREE}{each.pk}" for each in pane.approvals.decisions):
        raise decide.FormChanged
    if pane.form.is_started:
        pane.form.errors.append("Agreeing would leave out what you entered. Clear it first.")
        return None
    pane.reason = pane.reason or pane.approvals.decisions[0].content.read().get("reason", "")
    return pane.proposed


def _exact(pane: ItemPane) -> dict[str, object] | None:
    if not pane.form.shows_exact_value:
        return None
    # On a copy, because an answer that is still being typed should not be told off.
    trial = pane.new_form()
    if (answers := trial.answers()) is None:
        return None
    # Masks without numbers, or typing a guess would show whether it is one of the masked values.
    masks = Masks() if pane.revealed else masks_for(pane.item.inbox)
    try:
        _, resume = decide.resolved(pane.context, answers, pane.real_draft)
    except InvalidAnswer as invalid:
        return {"problem": str(invalid)}
    return {"value": masks.hide(resume)}


def _refused(request: HttpRequest, actor: Actor, item_id: int, refusal: Conflict) -> HttpResponse:
    """Never on the old form, whose fields may mean something else now."""
    typed = all_entered(request.POST.dict())
    said = str(refusal) if "send" in request.POST or typed else ""
    pane = ItemPane(ItemContext.load(actor, item_id), refusal=said, not_taken=typed)
    return _show(request, pane, 409)


def _move_on(request: HttpRequest, actor: Actor, decision: Decision) -> HttpResponse:
    chosen = ", ".join(decision.labels)
    held = decision.item.inbox.undo_time
    summary = visible(shortened(f"{chosen}: {decision.item.headline}", 120))
    if waits := decision.outcome == Decision.Outcome.COLLECTING:
        summary += ". It waits for other approvals."
    undo = f"{decision.pk} {decision.firm_at.timestamp()}" if held else ""
    messages.success(request, summary, extra_tags=undo)
    return panes.move_on(
        request, panes.page_context_for(request, actor), decision.item, gone=not waits
    )


def _show(request: HttpRequest, pane: ItemPane, status: int = 200) -> HttpResponse:
    if pane.answerable and (pane.form.is_started or "preview" in request.POST):
        pane.exact = _exact(pane)
    return panes.show(request, panes.page_context_for(request, pane.actor), pane, status)
