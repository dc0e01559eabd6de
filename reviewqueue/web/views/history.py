"""Who decided what, and everything else on the record."""

from datetime import UTC, date, datetime, time
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.urls import path

from reviewqueue.access import Actor, visible_inboxes
from reviewqueue.audit.wording import Told
from reviewqueue.errors import NotFound
from reviewqueue.models import AuditEvent, Chosen, Decision
from reviewqueue.web.frame import framed
from reviewqueue.web.guard import Who, allow
from reviewqueue.web.story import Story

PAGE_SIZE = 50
COMMON_CHOICES = ("accept", "approve", "edit", "ignore", "reject", "response", "end_thread")
EVENT_FAMILIES = [
    ("", "Any"),
    ("decision", "Decisions"),
    ("delivery", "Deliveries"),
    ("item", "Items"),
    ("thread", "Threads"),
    ("inbox", "Inboxes"),
    ("member", "Members"),
    ("rule", "Rules"),
    ("user", "Users"),
    ("token", "Tokens"),
    ("backup", "Backups"),
]
_DAY = forms.DateInput({"type": "date"})


class Filters(forms.Form):
    inbox = forms.ChoiceField(required=False)
    person = forms.CharField(required=False, max_length=200)
    since = forms.DateField(required=False, label="From (UTC)", widget=_DAY)
    until = forms.DateField(required=False, label="To (UTC)", widget=_DAY)
    before = forms.IntegerField(
        required=False, min_value=0, max_value=2**62, widget=forms.HiddenInput
    )

    def __init__(self, request: HttpRequest, actor: Actor) -> None:
        super().__init__(request.GET, label_suffix="")
        self.visible = visible_inboxes(actor)
        # A removed inbox's slug can be taken again; the live one then gives the name.
        names = {
            inbox.slug: inbox.name + (" (removed)" if inbox.removed_at else "")
            for inbox in self.visible.order_by("pk")
        }
        choices = [("", "Any"), *sorted(names.items(), key=lambda pair: pair[1])]
        self.fields["inbox"] = forms.ChoiceField(choices=choices, required=False)

    def page(self, rows: QuerySet[Any], moment: str) -> dict[str, Any]:
        if not self.is_valid():
            return {"filters": self, "rows": []}
        given = self.cleaned_data
        if given["inbox"]:
            rows = rows.filter(inbox__in=list(self.visible.filter(slug=given["inbox"])))
        if given["person"]:
            rows = rows.filter(actor__iexact=given["person"])
        if given["since"]:
            rows = rows.filter(**{f"{moment}__gte": _at(given["since"], time.min)})
        if given["until"]:
            rows = rows.filter(**{f"{moment}__lte": _at(given["until"], time.max)})
        if given["before"]:
            rows = rows.filter(pk__lt=given["before"])
        found = list(self.narrow(rows).order_by("-pk")[: PAGE_SIZE + 1])
        older = found[PAGE_SIZE - 1].pk if len(found) > PAGE_SIZE else None
        return {"filters": self, "rows": found[:PAGE_SIZE], "older": older}

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows


class DecisionFilters(Filters):
    choice = forms.CharField(required=False, widget=forms.TextInput({"list": "choices"}))
    outcome = forms.ChoiceField(required=False, choices=[("", "Any"), *Decision.Outcome.choices])
    field_order = ["inbox", "person", "choice", "outcome"]

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        if choice := self.cleaned_data["choice"]:
            # The list shows labels and the API takes ids, so people type either.
            named = Q(choice__iexact=choice) | Q(label__iexact=choice)
            rows = rows.filter(Exists(Chosen.objects.filter(named, decision=OuterRef("pk"))))
        outcome = self.cleaned_data["outcome"]
        return rows.filter(outcome=outcome) if outcome else rows


class EventFilters(Filters):
    about = forms.ChoiceField(required=False, choices=EVENT_FAMILIES)
    field_order = ["inbox", "person", "about"]

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        about = self.cleaned_data["about"]
        return rows.filter(kind__startswith=f"{about}.") if about else rows


@allow(Who.SIGNED_IN)
def decisions(request: HttpRequest, actor: Actor) -> HttpResponse:
    rows = _visible(actor).select_related("item", "inbox").prefetch_related("chosen")
    context = DecisionFilters(request, actor).page(rows, "created_at")
    context["common_choices"] = COMMON_CHOICES
    return framed(request, actor, "history", "history/decisions.html", context)


@allow(Who.SIGNED_IN)
def decision(request: HttpRequest, actor: Actor, decision_id: int) -> HttpResponse:
    found = _visible(actor).filter(pk=decision_id).select_related("item__thread", "inbox").first()
    if found is None:
        raise NotFound(f"There is no decision {decision_id}, or you are not a member of its inbox.")
    events = found.item.events.select_related("content").order_by("pk")
    context: dict[str, object] = {
        "story": Story(found),
        "events": [Told(event) for event in events if event.facts().get("decision") == found.pk],
    }
    return framed(request, actor, "history", "history/decision.html", context)


@allow(Who.AUDITORS)
def events(request: HttpRequest, actor: Actor) -> HttpResponse:
    rows = AuditEvent.objects.select_related("inbox", "item")
    context = EventFilters(request, actor).page(rows, "at")
    # Only a rule is named by its contents, and a decision's can be megabytes.
    prefetch_related_objects([row for row in context["rows"] if "rule" in row.facts()], "content")
    context["rows"] = [Told(row) for row in context["rows"]]
    return framed(request, actor, "history", "history/events.html", context)


@allow(Who.AUDITORS)
def event(request: HttpRequest, actor: Actor, sequence: int) -> HttpResponse:
    found = AuditEvent.objects.filter(pk=sequence).select_related("inbox", "content").first()
    if found is None:
        raise NotFound(f"There is no event {sequence}.")
    context: dict[str, object] = {"event": found, "told": Told(found)}
    return framed(request, actor, "history", "history/event.html", context)


def _visible(actor: Actor) -> QuerySet[Decision]:
    if actor.reads_everything:
        return Decision.objects.all()
    return Decision.objects.filter(inbox__in=visible_inboxes(actor))


def _at(day: date, moment: time) -> datetime:
    return datetime.combine(day, moment, UTC)


urlpatterns = [
    path("history/", decisions, name="history"),
    path("history/<id:decision_id>/", decision, name="decision"),
    path("history/events/", events, name="events"),
    path("history/events/<id:sequence>/", event, name="event"),
]
