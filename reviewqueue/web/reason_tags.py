"""The part of Insights that counts reasons and offers examples."""

from collections.abc import Sequence
from dataclasses import replace

from django import template

from reviewqueue.insights.period import Period
from reviewqueue.insights.reasons import count_reasons
from reviewqueue.models import Inbox

register = template.Library()


@register.inclusion_tag("insights/reasons.html")
def reasons_and_examples(inboxes: Sequence[Inbox], slug: str, period: Period) -> dict[str, object]:
    offering = [inbox.pk for inbox in inboxes if inbox.reasons]
    counts = count_reasons(replace(period, inbox_ids=offering)) if offering else {}
    return {"counts": counts, "slug": slug, "since": period.start.date().isoformat()}
