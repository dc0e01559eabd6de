"""Deciding the ticked items together: first the list, then a result for each."""

import re

from django.http import HttpRequest, HttpResponse

from reviewqueue import bulk, reading
from reviewqueue.access import Actor, Role
from reviewqueue.errors import Forbidden, Invalid
from reviewqueue.web import panes
from reviewqueue.web.frame import framed
from reviewqueue.web.guard import Who, allow


@allow(Who.SIGNED_IN, "GET", "POST")
def decide_several(request: HttpRequest, actor: Actor) -> HttpResponse:
    if actor.role == Role.AUDITOR:
        raise Forbidden("Auditors cannot decide anything.")
    given = request.POST if request.method == "POST" else request.GET
    ticked = [re.fullmatch(r"([0-9]{1,18})(?::(\w+))?", each) for each in given.getlist("item")]
    versions = {int(match[1]): match[2] or "" for match in ticked if match}
    if len(versions) > bulk.MOST_ITEMS:
        raise Invalid(f"Choose up to {bulk.MOST_ITEMS} items at a time.")
    verdict = given.get("verdict")
    if versions and verdict not in ("approve", "refuse"):
        raise Invalid("Choose whether to approve or refuse them.")
    approve = verdict == "approve"
    context: dict[str, object] = {
        "place": panes.frame_for(request, actor).place,
        "verdict": verdict,
    }
    if request.method == "POST":
        reason = given.get("reason", "").replace("\r\n", "\n").strip()
        entries = bulk.carry_out(actor, versions, approve=approve, reason=reason)
        context["entries"] = entries
        context["made"] = [entry.decision for entry in entries if entry.decision]
        return framed(request, actor, "queue", "queue/bulk_results.html", context)
    entries = bulk.plan(actor, list(versions), approve=approve)
    context["ready"] = [(e, reading.as_shown(e.item)) for e in entries if not e.obstacle]
    context["left_out"] = [entry for entry in entries if entry.obstacle]
    return framed(request, actor, "queue", "queue/bulk.html", context)
