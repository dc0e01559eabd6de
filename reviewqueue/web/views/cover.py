"""Who is away and who stands in, and reassigning many items at once."""

import re
from collections import Counter
from collections.abc import Sequence

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import path

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.queries import deciders_in
from reviewqueue.display.text import counted
from reviewqueue.inboxes import versions
from reviewqueue.items import remasking
from reviewqueue.lib import time_zones
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Group, Item
from reviewqueue.policies import absences, assigning
from reviewqueue.web.absence_form import AbsenceForm
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page

_TICKED = re.compile(r"([0-9]{1,18})(?::(.*))?")
_UNCOVERED = "uncovered"


@allow(Who.AUDITORS)
def index(request: HttpRequest, actor: Actor) -> HttpResponse:
    uncovered = Counter(absences.uncovered().values_list("covering_for", flat=True))
    rows = [(each, absences.gaps(each), uncovered[each.pk]) for each in absences.listed()]
    return render_page(request, actor, "users", "cover/index.html", {"rows": rows})


@allow(Who.SIGNED_IN, "GET", "POST", once=True)
@versioned(versions.absence)
def absence(request: HttpRequest, actor: Actor, username: str) -> HttpResponse:
    user = absences.find_person(actor, username)
    stored, is_own = absences.of(user), user.pk == actor.user_id
    posted = request.POST if request.method == "POST" else None
    form = AbsenceForm(posted, stored, absences.possible_delegates(actor, user))
    try:
        if "end" in request.POST:
            absences.remove(actor, username)
            messages.success(request, "The absence is over.")
            return go_to(request, request.path)
        if form.is_valid():
            absences.save(actor, username, **form.terms())
            messages.success(request, "Saved.")
            return go_to(request, request.path)
    except Invalid as refusal:
        form.add_error(refusal.field, str(refusal))
    context = {
        "person": user,
        "is_own": is_own,
        "absence": stored,
        "gaps": absences.gaps(stored) if stored else [],
        "form": form,
        "time_zones": time_zones.names(),
    }
    section, status = "account" if is_own else "users", 422 if form.errors else 200
    return render_page(request, actor, section, "cover/absence.html", context, status)


@allow(Who.ADMINS, "GET", "POST")
def reassign(request: HttpRequest, actor: Actor) -> HttpResponse:
    """It lists one holder's items, or those that were ticked in the queue."""
    context: dict[str, object] = {}
    ticked = _ticked(request.POST.getlist("item"))
    if request.method == "POST":
        try:
            result = assigning.reassign(actor, ticked, *_target(request.POST.get("to", ""), ticked))
        except Invalid as refusal:
            context["problem"] = str(refusal)
        else:
            messages.success(request, f"Reassigned {counted(len(result.done), 'item')}.")
            for cause, count in Counter(result.skipped.values()).most_common(5):
                messages.warning(request, f"Skipped {counted(count, 'item')}: {cause}")
            return go_to(request, request.get_full_path())
    found = _listed(request, actor)
    items = list(found[: assigning.MOST + 1])
    for item in items:
        remasking.bring_up_to_date(item)
    able = deciders_in(access.visible_ids(actor)).values_list("username", flat=True)
    holders = assigning.open_items().values_list("handling__assignee__username", flat=True)
    context |= {
        "rows": [
            (item, assigning.holder(item), not request.POST or item.pk in ticked)
            for item in items[: assigning.MOST]
        ],
        "has_more": len(items) > assigning.MOST,
        "people": list(able),
        # Someone who has lost their rights can still have items.
        "holders": sorted({*able, *filter(None, holders.order_by().distinct())}),
        "groups": list(Group.objects.values_list("name", flat=True)),
    }
    status = 422 if "problem" in context else 200
    return render_page(request, actor, "users", "cover/reassign.html", context, status)


def _listed(request: HttpRequest, actor: Actor) -> QuerySet[Item]:
    kind, _, name = request.GET.get("from", "").partition(":")
    if not kind:
        return assigning.open_items().filter(pk__in=_ticked(request.GET.getlist("item")))
    if kind == _UNCOVERED or not name:
        items = assigning.open_items().filter(handling__in=absences.uncovered())
    else:
        items = assigning.held_by(*((name, "") if kind == "user" else ("", name)))
    slug = request.GET.get("within")
    return items.filter(inbox=access.find_inbox(actor, slug)) if slug else items


def _ticked(values: Sequence[str]) -> dict[int, str]:
    """Each item's id, with the holder that its row showed."""
    found = filter(None, map(_TICKED.fullmatch, values))
    return {int(each[1]): each[2] or "" for each in found}


def _target(chosen: str, ticked: dict[int, str]) -> tuple[str, str]:
    """A user name and a group's, of which one or both are blank."""
    kind, _, name = chosen.partition(":")
    if not ticked:
        raise Invalid("Tick at least one item.")
    if kind not in ("user", "group", "nobody"):
        raise Invalid("Choose who gets them.")
    return (name if kind == "user" else "", name if kind == "group" else "")


urlpatterns = [
    path("cover/", index, name="cover"),
    path("reassign/", reassign, name="reassign"),
    path("users/<str:username>/absence/", absence, name="absence"),
]
