"""The buttons on a decision that waits, failed or may not have arrived."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from reviewqueue.core import access
from reviewqueue.core.access import Actor, ItemAccess
from reviewqueue.delivery import recovery
from reviewqueue.lib.errors import Conflict, Forbidden, Invalid, Refused
from reviewqueue.models import Delivery, Item
from reviewqueue.policies.context import ItemContext
from reviewqueue.web import panes
from reviewqueue.web.guard import Who, allow, see_other
from reviewqueue.web.item_pane import ItemPane
from reviewqueue.web.numbers import number, numbers
from reviewqueue.web.page_context import render_page

_DONE = {
    "take_back": "Taken back. Nothing was sent.",
    "check_again": "Checking again whether the answer arrived.",
    "send_again": "It will be sent again if the question is still the same.",
    "reopen": "Reopened.",
    "close": "Closed.",
}
MOST_AT_ONCE = 200


@allow(Who.SIGNED_IN, "POST")
def apply(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    ItemAccess.load(actor, item_id).require_decider()
    remedy, delivery = request.POST.get("remedy", ""), number(request.POST.get("delivery", ""))
    if remedy not in recovery.REMEDIES or (delivery is None and remedy != "close"):
        raise Invalid("The form is incomplete. Reload the page and try again.")
    page_context = panes.page_context_for(request, actor)
    try:
        recovery.apply(actor, item_id, remedy, delivery)
    except Conflict as refusal:
        pane = ItemPane(ItemContext.load(actor, item_id), refusal=str(refusal))
        return panes.show(request, page_context, pane, 409)
    messages.success(request, _DONE[remedy])
    return see_other(page_context.params.item_url(item_id))


@allow(Who.SIGNED_IN, "GET", "POST")
def send_again(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Lists what can be sent again, and then says what came of each one ticked."""
    if actor.role == access.Role.AUDITOR:
        raise Forbidden("Auditors cannot send anything.")
    page_context = panes.page_context_for(request, actor)
    params = page_context.params.at(view="attention")
    context: dict[str, object] = {"params": params}
    if request.method == "POST":
        ticked = numbers(request.POST.getlist("delivery"))
        visible = Delivery.objects.filter(item__inbox__in=access.visible_inboxes(actor))
        deliveries = visible.filter(pk__in=ticked[:MOST_AT_ONCE]).select_related("item")
        context["results"] = [(each.item, _send_again(actor, each)) for each in deliveries]
        context["done"] = True
    else:
        items = params.selection(page_context.inboxes, actor.name).page(MOST_AT_ONCE).items()
        context["rows"] = [row for item in items if (row := _sendable(actor, item))]
    return render_page(request, actor, "attention", "queue/send_again.html", context)


def _sendable(actor: Actor, item: Item) -> Delivery | None:
    delivery = item.deliveries.select_related("decision").order_by("pk").last()
    theirs = ItemAccess(actor, item, access.may_decide(actor, item.inbox))
    return delivery if "send_again" in recovery.options(theirs, delivery) else None


def _send_again(actor: Actor, delivery: Delivery) -> str:
    try:
        recovery.send_again(actor, delivery.item_id, delivery.pk)
    except Refused as refusal:
        return str(refusal)
    return ""
