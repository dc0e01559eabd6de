"""Brings stored items into line with their inbox's masking.

Each item says which masking it was stored with, so any process can go on where another stopped.
"""

from django.db.models import QuerySet

from reviewqueue.core.locks import lock_thread
from reviewqueue.core.masks import masks_of
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db.pacing import paced
from reviewqueue.items import badges, recheck
from reviewqueue.items.content import QuestionParser, shown_question
from reviewqueue.lib import jsontext
from reviewqueue.masking.detection import Masking
from reviewqueue.models import Chosen, Inbox, Item

SECONDS_AT_ONCE = 5.0


def behind(inbox: Inbox) -> QuerySet[Item]:
    key = Masking.parse(inbox.masking).key
    return Item.objects.filter(inbox=inbox, erased_at=None).exclude(masked_with=key)


def catch_up() -> None:
    """A periodic task."""
    for inbox in Inbox.objects.filter(privacy__isnull=False):
        catch_up_with(inbox)


def catch_up_with(inbox: Inbox) -> None:
    """For a few seconds: open items first, then the newest."""
    ids = behind(inbox).order_by("-pk").values_list("pk", flat=True)
    groups = ids.filter(status=Item.Status.OPEN), ids.exclude(status=Item.Status.OPEN)
    for item_id in paced([pk for group in groups for pk in group[:5000]], SECONDS_AT_ONCE):
        _remask(item_id)


def _remask(item_id: int) -> None:
    item = _loaded(item_id)
    parser = QuestionParser.of(item.inbox_id)
    if item.erased_at or item.masked_with == parser.masking.key:
        return
    before = masks_of(item)
    if item.status == Item.Status.OPEN:
        rendered = parser.prepare(item.content.asked(), item.thread.key)
    else:
        rendered = parser.prepare_as_answered(item, before.real_question(shown_question(item)))
    with write_transaction():
        lock_thread(item.thread_id)
        current = _loaded(item_id)
        if _state(current) != _state(item) or QuestionParser.of(item.inbox_id) != parser:
            return  # If it is still behind, the next round takes it.
        rendered.save(current)
        badges.pin(current)
        if current.status == Item.Status.OPEN:
            recheck.schedule(current)  # The rules may have changed too.
        after = masks_of(current)
        for chosen in Chosen.objects.filter(decision__item=current):
            chosen.choice = jsontext.storable(
                after.cover_line(before.real_text(chosen.choice)), 100
            )
            chosen.label = jsontext.storable(after.cover_line(before.real_text(chosen.label)), 100)
            chosen.save()


def _loaded(item_id: int) -> Item:
    return Item.objects.select_related("inbox", "thread", "content").get(pk=item_id)


def _state(item: Item) -> tuple[object, ...]:
    return item.status, item.version, item.masked_with, item.erased_at, item.inbox_id
