"""What templates ask about personal data, and for what must be masked or kept from some people."""

from django import template
from django.utils.safestring import SafeString

from reviewqueue.core.masks import masks_for, masks_of
from reviewqueue.masking.legend import Meaning
from reviewqueue.masking.unmasked import Unmasked
from reviewqueue.models import AuditEvent, Inbox, Item
from reviewqueue.privacy import revealing
from reviewqueue.threads import copies, identity
from reviewqueue.web.threads import item_notices

MOST_LISTED = 50

register = template.Library()

register.filter(item_notices.warning_list)
register.filter("resumes_as_another", identity.other_than_starter)
register.simple_tag(item_notices.open_calls)
register.simple_tag(copies.original_of)


@register.filter
def masked_in(text: Unmasked | str, inbox: Inbox) -> str:
    masks = masks_for(inbox)
    return masks.hide(text) if isinstance(text, str) else masks.show(text)


@register.filter
def comment(event: AuditEvent, inbox: Inbox) -> str:
    written = event.content.read().get("comment") if event.content else None
    return masks_for(inbox).cover_typed(written or "(erased)")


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
