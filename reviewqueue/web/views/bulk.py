"""Deciding the ticked items together: first the list, then a result for each."""

import json
import re
from uuid import UUID, uuid4

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from reviewqueue.core.access import Actor, Role
from reviewqueue.decisions import bulk
from reviewqueue.delivery import recovery
from reviewqueue.lib.errors import Forbidden, Invalid
from reviewqueue.models import BulkResult, Decision
from reviewqueue.web import panes, reason_picker
from reviewqueue.web.arguments import Arguments
from reviewqueue.web.arrangement import Arrangement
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
        key = _key(given.get("key", "")) or uuid4()
        labels = reason_picker.picked_in_bulk(request.POST.dict())
        bulk.carry_out(actor, key, versions, approve=approve, reason=reason, reason_labels=labels)
        return go_to(request, f"{reverse('bulk')}?results={key}&{params.query}")
    context: dict[str, object] = {"params": params, "verdict": verdict, "key": uuid4()}
    entries = bulk.plan(actor, list(versions), approve=approve)
    context["ready"] = [_laid_out(entry) for entry in entries if not entry.obstacle]
    refusing = [] if approve else [each.item.inbox for each in entries if not each.obstacle]
    context["reason_pickers"] = reason_picker.for_bulk_refusal(refusing)
    context["left_out"] = [entry for entry in entries if entry.obstacle]
    return render_page(request, actor, "queue", "queue/bulk.html", context)


def _laid_out(entry: bulk.Entry) -> tuple[bulk.Entry, ReadOnly, Arrangement]:
    item, question = entry.item, entry.question
    placed = Arrangement(question, json.loads(item.content.rendered), item.inbox.action_settings)
    leads = [placed.above, *(each.above for each in placed.parts)]
    return entry, ReadOnly(question, leads, Arguments.of(item, question, question)), placed


def _results(request: HttpRequest, actor: Actor, params: QueueParams) -> HttpResponse:
    key = _key(request.GET["results"])
    results = bulk.results(actor, key) if key else BulkResult.objects.none()
    found = results.select_related("item", "decision").prefetch_related("decision__chosen")
    made = [each.decision for each in found if each.decision]
    made = [each for each in made if each.outcome != Decision.Outcome.NOT_SENT]
    context: dict[str, object] = {
        "params": params,
        "rows": [(each.item, each.decision, each.obstacle) for each in found],
        "made": made,
        "undoable": recovery.unsent(made).count(),
        "may_change": any(each.outcome in recovery.UNDER_WAY for each in made),
    }
    return render_page(request, actor, "queue", "queue/bulk_results.html", context)


def _key(text: str) -> UUID | None:
    try:
        return UUID(text) if text else None
    except ValueError:
        raise Invalid("That address or form is damaged. Start again from the queue.") from None
