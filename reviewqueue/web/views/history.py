"""Who decided what, and everything else on the record."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import path
from django.utils import timezone

from reviewqueue.audit.exporting import Export
from reviewqueue.audit.selection import DECIDED, TIMED, Selection
from reviewqueue.audit.story import may_see_timing
from reviewqueue.audit.wording import FAMILIES, EventView
from reviewqueue.core.access import Actor, visible_inboxes
from reviewqueue.items import search
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.models import AuditEvent, Decision, Policy
from reviewqueue.web.decision_view import DecisionView
from reviewqueue.web.downloads import download
from reviewqueue.web.guard import Who, allow
from reviewqueue.web.history_rows import Row, decision_rows, event_rows
from reviewqueue.web.page_context import render_page

PAGE_SIZE = 50
COMMON_CHOICES = ("accept", "approve", "edit", "ignore", "reject", "response", "end_thread")
CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/x-ndjson"}
_SEARCH = forms.SearchInput({"placeholder": "Words of a question, an edit, a reply or a reason"})
DAY = forms.DateInput({"type": "date"})


def inbox_field(actor: Actor, every: str) -> forms.ChoiceField:
    # A removed inbox's slug can be taken again; the live one then gives the name.
    inboxes = visible_inboxes(actor).order_by("pk").values_list("slug", "name", "removed_at")
    names = {slug: name + (" (removed)" if gone else "") for slug, name, gone in inboxes}
    choices = [("", every), *sorted(names.items(), key=lambda pair: pair[1])]
    return forms.ChoiceField(choices=choices, required=False)


class Filters(forms.Form):
    moment = "at"
    q = forms.CharField(required=False, max_length=200, label="Search", widget=_SEARCH)
    inbox = forms.ChoiceField(required=False)
    person = forms.CharField(required=False, max_length=200)
    since = forms.DateField(required=False, label="From (UTC)", widget=DAY)
    until = forms.DateField(required=False, label="To (UTC)", widget=DAY)
    before = forms.IntegerField(
        required=False, min_value=0, max_value=2**62, widget=forms.HiddenInput
    )

    def __init__(self, request: HttpRequest, actor: Actor) -> None:
        super().__init__(request.GET, label_suffix="")
        self.fields["inbox"] = inbox_field(actor, "Any")

    def selection(self) -> Selection:
        given = {name: value for name, value in self.cleaned_data.items() if name != "before"}
        typed = given["q"]
        return Selection(
            kind=given.pop("about", ""), items=search.found_by(typed) if typed else None, **given
        )

    def page(
        self,
        select: Callable[[Selection], QuerySet[Any]],
        rows_of: Callable[[tuple[int, ...]], list[Row]],
    ) -> dict[str, Any]:
        if not self.is_valid():
            return {"filters": self, "rows": []}
        wanted, before = self.selection(), self.cleaned_data["before"]
        rows = select(wanted).order_by("-pk")
        if wanted.since or wanted.until:
            rows = self._by_time(rows, before)
        elif before:
            rows = rows.filter(pk__lt=before)
        # The ids alone, since a join keeps SQLite from stopping at the end of the page.
        ids = tuple(rows.values_list("pk", flat=True)[: PAGE_SIZE + 1])
        older = ids[PAGE_SIZE - 1] if len(ids) > PAGE_SIZE else None
        return {"filters": self, "rows": rows_of(ids[:PAGE_SIZE]), "older": older}

    def _by_time(self, rows: QuerySet[Any], before: int | None) -> QuerySet[Any]:
        """The index on the time then gives both the days and the order."""
        cursor = rows.model.objects.filter(pk=before or 0)  # It may no longer pass the filters.
        if last := cursor.values_list(self.moment, flat=True).first():
            earlier = Q(**{f"{self.moment}__lt": last}) | Q(pk__lt=before)
            rows = rows.filter(earlier, **{f"{self.moment}__lte": last})
        return rows.order_by(f"-{self.moment}", "-pk")


class DecisionFilters(Filters):
    moment = "created_at"
    choice = forms.CharField(
        required=False, max_length=100, widget=forms.TextInput({"list": "choices"})
    )
    outcome = forms.ChoiceField(required=False, choices=[("", "Any"), *Decision.Outcome.choices])
    policy = forms.CharField(
        required=False, max_length=100, widget=forms.TextInput({"list": "policies"})
    )
    field_order = ["q", "inbox", "person", "choice", "policy", "outcome"]

    def selection(self) -> Selection:
        return replace(super().selection(), kind=DECIDED)


class EventFilters(Filters):
    about = forms.ChoiceField(required=False, choices=[("", "Any"), *FAMILIES.items()])
    field_order = ["q", "inbox", "person", "about"]


@allow(Who.SIGNED_IN)
def decisions(request: HttpRequest, actor: Actor) -> HttpResponse:
    context = DecisionFilters(request, actor).page(
        lambda each: each.decisions(actor), decision_rows
    )
    context["common_choices"] = COMMON_CHOICES
    policies = Policy.objects.filter(inbox__in=visible_inboxes(actor)).order_by("name")
    context["policy_names"] = policies.values_list("name", flat=True).distinct()
    return render_page(request, actor, "history", "history/decisions.html", context)


@allow(Who.SIGNED_IN)
def decision(request: HttpRequest, actor: Actor, decision_id: int) -> HttpResponse:
    visible = Selection().decisions(actor).select_related("item__thread", "inbox")
    found = visible.filter(pk=decision_id).first()
    if found is None:
        raise NotFound(f"There is no decision {decision_id}, or you are not a member of its inbox.")
    # Several approvals share the delivery of the last.
    last = found.completed_by_id or found.pk
    together = found.item.decisions.filter(Q(pk=last) | Q(completed_by=last))
    ours = {found.pk, *together.values_list("pk", flat=True)}
    events = found.item.events.exclude(kind=TIMED).select_related("content", "inbox").order_by("pk")
    context: dict[str, object] = {
        "decision_view": DecisionView(found),
        "sees_timing": may_see_timing(actor, found.actor),
        "events": [EventView(event) for event in events if event.facts().get("decision") in ours],
    }
    return render_page(request, actor, "history", "history/decision.html", context)


@allow(Who.AUDITORS)
def events(request: HttpRequest, actor: Actor) -> HttpResponse:
    context = EventFilters(request, actor).page(lambda each: each.events(actor), event_rows)
    return render_page(request, actor, "history", "history/events.html", context)


@allow(Who.AUDITORS)
def event(request: HttpRequest, actor: Actor, sequence: int) -> HttpResponse:
    found = AuditEvent.objects.filter(pk=sequence).select_related("inbox", "content").first()
    if found is None:
        raise NotFound(f"There is no event {sequence}.")
    context: dict[str, object] = {"event": found, "event_view": EventView(found)}
    return render_page(request, actor, "history", "history/event.html", context)


@allow(Who.SIGNED_IN)
def export_decisions(request: HttpRequest, actor: Actor) -> HttpResponseBase:
    return _export(request, actor, DecisionFilters(request, actor), "decisions")


@allow(Who.AUDITORS)
def export_events(request: HttpRequest, actor: Actor) -> HttpResponseBase:
    return _export(request, actor, EventFilters(request, actor), "events")


def _export(request: HttpRequest, actor: Actor, filters: Filters, name: str) -> HttpResponseBase:
    format = request.GET.get("format", "csv")
    if format not in CONTENT_TYPES:
        raise Invalid("The format must be csv or jsonl.")
    if not filters.is_valid():
        raise Invalid(f"Nothing was exported. Correct this filter: {', '.join(filters.errors)}.")
    export = Export(actor, filters.selection(), format)
    # Excel reads UTF-8 only after this mark.
    chunks = chain(["\ufeff"] if format == "csv" else [], export.chunks())
    part = "-filtered" if name == "events" and export.filters else ""
    file = f"{name}{part}-{timezone.now():%Y-%m-%d}.{format}"
    return download(request, chunks, file, CONTENT_TYPES[format])


urlpatterns = [
    path("history/", decisions, name="history"),
    path("history/<id:decision_id>/", decision, name="decision"),
    path("history/export/", export_decisions, name="export_decisions"),
    path("history/events/export/", export_events, name="export_events"),
    path("history/events/", events, name="events"),
    path("history/events/<id:sequence>/", event, name="event"),
]
