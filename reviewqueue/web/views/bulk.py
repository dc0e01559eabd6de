"""Deciding the ticked items together: first the list, then a result for each."""

import re

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from reviewqueue.core.access import Actor, Role, visible_inboxes
from reviewqueue.decisions import bulk
from reviewqueue.lib.errors import Forbidden, Invalid
from reviewqueue.models import Decision, Item
from reviewqueue.web import panes
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page
from reviewqueue.web.queue_params import QueueParams
from reviewqueue.web.read_only import ReadOnly


@allow(Who.SIGNED_IN, "GET", "POST")
def decide_several(request: HttpRequest, actor: Actor) -> HttpResponse:
    if actor.role == Role.AUDITOR:
        raise Forbidden("Auditors cannot decide anything.")
    params = panes.page_context_for(request, actor).params
    if request.method == "GET" and "results" in request.GET:
        return _results(request, actor, params)
    given = request.POST if request.method == "POST" else request.GET
    ticked = [re.fullmatch(r"([0-9]{1,18})(?::(\w+))?", each) for each in given.getlist("item")]
    versions = {int(match[1]): match[2] or "" for match in ticked if match}
    if len(versions) > bulk.MOST_ITEMS:
        raise Invalid(f"Choose up to {bulk.MOST_ITEMS} items at a time.")
    verdict = given.get("verdict")
    if versions and verdict not in ("approve", "refuse"):
        raise Invalid("Choose whether to approve or refuse them.")
    approve = verdict == "approve"
    if request.method == "POST":
        reason = given.get("reason", "").replace("\r\n", "\n").strip()
        entries = bulk.carry_out(actor, versions, approve=approve, reason=reason)
        # Shown by a GET, because Back or reload on a POST would decide them all again.
        request.session["bulk"] = [
            [entry.item.pk, entry.decision.pk if entry.decision else None, entry.obstacle]
            for entry in entries
        ]
        return go_to(request, f"{reverse('bulk')}?results=&{params.query}")
    context: dict[str, object] = {"params": params, "verdict": verdict}
    entries = bulk.plan(actor, list(versions), approve=approve)
    context["ready"] = [
        (e, ReadOnly.as_stored(e.item, e.question)) for e in entries if not e.obstacle
    ]
    context["left_out"] = [entry for entry in entries if entry.obstacle]
    return render_page(request, actor, "queue", "queue/bulk.html", context)


def _results(request: HttpRequest, actor: Actor, params: QueueParams) -> HttpResponse:
    stored = request.session.get("bulk", [])
    visible = Item.objects.filter(inbox__in=visible_inboxes(actor))
    items = visible.in_bulk([item_id for item_id, _, _ in stored])
    decisions = Decision.objects.prefetch_related("chosen").in_bulk(
        [row[1] for row in stored if row[1]]
    )
    rows = [
        (items[pk], decisions.get(made), obstacle) for pk, made, obstacle in stored if pk in items
    ]
    standing = [each for each in decisions.values() if each.outcome != Decision.Outcome.NOT_SENT]
    context: dict[str, object] = {"params": params, "rows": rows, "made": standing}
    return render_page(request, actor, "queue", "queue/bulk_results.html", context)
