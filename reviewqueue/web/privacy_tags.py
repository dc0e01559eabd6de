"""What templates ask about personal data."""

from django import template
from django.utils.safestring import SafeString

from reviewqueue.core.masks import masks_for, masks_of
from reviewqueue.masking.legend import Meaning
from reviewqueue.models import Inbox, Item
from reviewqueue.privacy import revealing

MOST_LISTED = 50

register = template.Library()


@register.filter
def masked_in(text: str, inbox: Inbox) -> str:
    return masks_for(inbox).hide(text)


@register.filter
def typed_in(text: str, inbox: Inbox) -> str:
    return masks_for(inbox).cover_typed(text)


@register.filter
def masks_named(html: SafeString, item: Item) -> SafeString:
    """Each item numbers its own masks, so those of another must not pass for the open one's."""
    return SafeString(html.replace("⟧", f" of item {item.pk}⟧")) if item.inbox.masking else html


@register.filter
def meanings(item: Item) -> list[Meaning]:
    """Real values: only for an item that has been revealed."""
    return masks_of(item).meanings()[:MOST_LISTED]


@register.simple_tag
def reveal_minutes() -> int:
    return revealing.MINUTES
