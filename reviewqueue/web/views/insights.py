"""One page of charts, for the inboxes that a person may see."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.utils import timezone

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.insights import attention, charts
from reviewqueue.insights.attention import Attention
from reviewqueue.insights.charts import Chart, Share
from reviewqueue.insights.figures import MOST_ROWS, Figures
from reviewqueue.insights.rates import Rates
from reviewqueue.lib.bounds import as_percent
from reviewqueue.models import Inbox, Policy
from reviewqueue.policies.definition import definition_of
from reviewqueue.web.guard import Who, allow
from reviewqueue.web.page_context import render_page

PERIODS = {"7": 7, "30": 30, "90": 90}
USUAL_PERIOD = 30
ROUTINE_BOUND = 0.05  # An action is routine when its rate of disagreement is bounded at this.


@dataclass(frozen=True)
class Row:
    rates: Rates
    inbox: Inbox | None = None
    draft_url: str = ""
    bound: str = ""

    @property
    def shares(self) -> list[Share]:
        return charts.shares(self.rates)


@dataclass(frozen=True)
class AttentionRow:
    signs: Attention
    inbox: Inbox | None

    @property
    def median(self) -> str:
        seconds = self.signs.median_seconds
        return "Not timed" if seconds is None else charts.length_of_time(seconds)

    @property
    def bulk(self) -> str:
        known = self.signs.bulk_known
        if not known:
            return "Not recorded"
        share = charts.whole_percent(100 * self.signs.bulk / known)
        return share if known == self.signs.decisions else f"{share} of {known:,}"


@allow(Who.SIGNED_IN)
def index(request: HttpRequest, actor: Actor) -> HttpResponse:
    visible = access.live_inboxes(actor)
    slug = request.GET.get("inbox", "")
    chosen = [access.find_inbox(actor, slug)] if slug else visible
    days = PERIODS.get(request.GET.get("days", ""), USUAL_PERIOD)
    figures = Figures([inbox.pk for inbox in chosen], days, timezone.now().date())
    wait = figures.wait
    to_name = {inbox.pk: inbox for inbox in chosen if len(chosen) > 1}
    times: dict[str, Sequence[int | None]] = {
        "Median": [each.median if each else None for each in figures.waits],
        "p95": [each.p95 if each else None for each in figures.waits],
    }
    context = {
        "visible": visible,
        "chosen": chosen,
        "slug": slug,
        "days": days,
        "covered": figures.period,
        "periods": PERIODS.values(),
        "open_now": figures.backlog[-1],
        "by_people": wait.decisions if wait else 0,
        "by_policies": figures.decided_by_policies,
        "median": wait and charts.length_of_time(wait.median),
        "p95": wait and charts.length_of_time(wait.p95),
        "missed": sum(figures.missed),
        "backlog_chart": Chart(figures.days, charts.ITEMS, {"Open": figures.backlog}),
        "time_chart": Chart(figures.days, charts.SECONDS, times),
        "missed_chart": Chart(figures.days, charts.ITEMS, {"Missed": figures.missed}),
        "actions": _actions(actor, figures.by_action, chosen),
        "reviewers": [Row(rates) for rates in figures.by_reviewer],
        "policies": [Row(rates) for rates in figures.by_policy],
        "most_rows": MOST_ROWS,
        "attention": [
            AttentionRow(each, to_name.get(each.inbox_id))
            for each in attention.by_person_and_action(actor, figures.period)
        ],
        "most_attention_rows": attention.MOST_ROWS,
    }
    return render_page(request, actor, "insights", "insights/index.html", context)


def _actions(actor: Actor, by_action: list[Rates], inboxes: list[Inbox]) -> list[Row]:
    by_id = {inbox.pk: inbox for inbox in inboxes}
    policies = list(Policy.objects.filter(inbox__in=inboxes))
    rows = []
    for rates in by_action:
        inbox, url, bound = by_id[rates.inbox_id or 0], "", rates.bound
        is_routine = bound is not None and bound <= ROUTINE_BOUND
        if actor.is_admin and is_routine and not _is_settled(rates, policies):
            url = reverse("add_policy", args=[inbox.slug], query={"approve": rates.name})
        said = as_percent(bound) if bound else ""
        rows.append(Row(rates, inbox if len(inboxes) > 1 else None, url, said))
    return rows


def _is_settled(action: Rates, policies: list[Policy]) -> bool:
    """A policy already answers the action, or demands people for all of it."""
    return any(
        definition.automatic or (definition.requires_people and not definition.when)
        for policy in policies
        for definition in [definition_of(policy)]
        if policy.inbox_id == action.inbox_id
        and action.name in (definition.actions or [action.name])
    )


urlpatterns = [path("insights/", index, name="insights")]
