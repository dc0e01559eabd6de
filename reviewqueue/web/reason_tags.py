"""The part of Insights that counts reasons and offers examples."""

from collections.abc import Sequence
from datetime import timedelta

from django import template
from django.utils import timezone

from reviewqueue.insights.reasons import count_reasons
from reviewqueue.models import Inbox

register = template.Library()


@register.inclusion_tag("insights/reasons.html")
def reasons_and_examples(inboxes: Sequence[Inbox], slug: str, days: int) -> dict[str, object]:
    since = timezone.now().date() - timedelta(days=days - 1)
    return {"counts": count_reasons(inboxes, since), "slug": slug, "since": since.isoformat()}
