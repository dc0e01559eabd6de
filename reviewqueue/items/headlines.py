"""The lines that lists show of an item. They show an edit until it is taken back."""

import re
from collections.abc import Sequence

from django.utils import timezone

from reviewqueue.actions.headlines import item_headline, own_description
from reviewqueue.actions.settings import ActionSetting
from reviewqueue.actions.telling import SEPARATOR, is_secret, shortened, whole_masks
from reviewqueue.core.locks import require_thread_lock
from reviewqueue.lib import jsontext
from reviewqueue.lib.markup import without_emphasis
from reviewqueue.masking.masks import Masks
from reviewqueue.models import Decision, Item
from reviewqueue.questions import wording
from reviewqueue.questions.model import Question

LONGEST_SUMMARY = 200


def headline_of(shown: Question, settings: Sequence[ActionSetting], masks: Masks) -> str:
    """Masked a second time, since values that are joined can spell personal data."""
    line = item_headline(shown, settings)
    return shortened(line if line == shown.title else masks.cover_again(line), 300)


def summary_of(question: Question) -> str:
    """A second line for the queue, which tells this item from others with its title."""
    prose = below_title(question) or next(filter(None, map(own_description, question.parts)), "")
    lines = [
        line for line in prose[:2000].splitlines() if not line.lstrip().startswith(("|", "`", "!["))
    ]
    lead = wording.headline(re.sub(r"(?m)^\s*(>|[-*]|\d+\.)\s+", "", "\n".join(lines)))
    lead = without_emphasis(lead, "*")
    # The headline of a batch says more than the values of its first calls would.
    named = list(question.parts[0].args.items()) if len(question.parts) == 1 else []
    for key, value in (question.details or {}).items():
        named += value.items() if isinstance(value, dict) else [(key, value)]
    short = [
        value[: 2 * LONGEST_SUMMARY] if isinstance(value, str) else jsontext.dump(value)
        for key, value in named[:12]
        if isinstance(value, str | int | float) and not (isinstance(value, bool) or is_secret(key))
    ]
    line = " ".join(SEPARATOR.join(filter(None, [whole_masks(lead), *short])).split())
    return whole_masks(jsontext.storable(line, LONGEST_SUMMARY))


def below_title(question: Question) -> str:
    """A heading that was taken, whole, as the title is not shown a second time."""
    first, _, rest = question.description.lstrip("\n").partition("\n")
    return rest if re.sub(r"^#{1,6} +", "", first) == question.title else question.description


def follow_edit(item: Item) -> None:
    """After one of its decisions was taken back, lapsed or came to count again."""
    standing = item.decisions.exclude(outcome=Decision.Outcome.NOT_SENT)
    if item.status == Item.Status.OPEN:
        standing = standing.filter(outcome=Decision.Outcome.COLLECTING, version=item.version)
    show_edit(item, *standing.order_by("pk").values_list("headline", "summary").last() or ("", ""))


def show_edit(item: Item, headline: str, summary: str) -> None:
    """Blanks bring back the lines of the question as it was asked."""
    require_thread_lock(item.thread_id)
    if (item.edited_headline, item.edited_summary) != (headline, summary):
        item.edited_headline, item.edited_summary = headline, summary
        Item.objects.filter(pk=item.pk).update(
            edited_headline=headline, edited_summary=summary, changed_at=timezone.now()
        )
