"""Brings stored items into line with their inbox's masking.

Each item says which masking it was stored with, so any process can go on where another stopped.
"""

from django.db.models import Exists, QuerySet
from django.utils import timezone

from reviewqueue.core.access import WORKER
from reviewqueue.core.locks import lock_free_rows, lock_thread
from reviewqueue.core.masks import masks_of
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db.expressions import among
from reviewqueue.db.pacing import paced
from reviewqueue.items import backlog, recheck
from reviewqueue.items.content import QuestionParser, loaded, shown_question
from reviewqueue.masking.detection import Masking
from reviewqueue.models import Change, Decision, Inbox, Item

TITLES_AT_ONCE = 1000
_NO_LINES = dict.fromkeys(("asked_headline", "summary", "edited_headline", "edited_summary"), "")


def behind(inbox: Inbox) -> QuerySet[Item]:
    key = Masking.parse(inbox.masking).key
    return Item.objects.filter(inbox=inbox, erased_at=None).exclude(masked_with=key)


def note_missed() -> None:
    """A periodic task, for items that were stored or moved as their inbox's masking changed."""
    for inbox in Inbox.objects.filter(privacy__isnull=False):
        if behind(inbox).exists():
            hide_titles(inbox)
            missed = behind(inbox).exclude(backlog.awaits(Change.Kind.MASKS))
            backlog.add(WORKER, inbox.pk, Change.Kind.MASKS, missed)


def bring_up_to_date(item: Item) -> None:
    """Before its question is shown, in case no worker has come to it yet."""
    if not item.erased_at and item.masked_with != Masking.parse(item.inbox.masking).key:
        remask(item.pk)
        item.refresh_from_db()


def hide_titles(inbox: Inbox) -> None:
    """Lists show these of many items at once, and hiding takes far less time than masking."""
    if not inbox.masking:
        return
    # After another change, this would hide titles that no worker would bring back.
    unchanged = Inbox.objects.filter(pk=inbox.pk, masking=inbox.masking)
    shown = behind(inbox).filter(Exists(unchanged)).exclude(title=Item.BEING_MASKED)
    ids = list(shown.values_list("pk", flat=True))
    for start in paced(range(0, len(ids), TITLES_AT_ONCE)):
        with write_transaction():
            batch = lock_free_rows(shown.filter(pk__in=among(ids[start : start + TITLES_AT_ONCE])))
            Decision.objects.filter(item__in=batch).update(headline="", summary="")
            batch.update(title=Item.BEING_MASKED, **_NO_LINES, changed_at=timezone.now())


def remask(item_id: int) -> None:
    while not _try_to_remask(item_id):
        pass


def _try_to_remask(item_id: int) -> bool:
    """False if it changed meanwhile. Masking can be slow, so it is done before taking the lock."""
    item = loaded(item_id)
    parser = QuestionParser.of(item.inbox_id)
    # Masking can be turned off again while a title is hidden.
    is_hidden = item.title == Item.BEING_MASKED
    if item.erased_at or (item.masked_with == parser.masking.key and not is_hidden):
        return True
    if item.status == Item.Status.OPEN:
        rendered = parser.prepare(item.content.asked(), item.thread.key)
    else:
        real = masks_of(item).real_question(shown_question(item))
        rendered = parser.prepare_as_answered(item, real)
    with write_transaction():
        lock_thread(item.thread_id)
        current = loaded(item_id)
        if _state(current) != _state(item) or QuestionParser.of(item.inbox_id) != parser:
            return False
        rendered.save(current)
        if current.status == Item.Status.OPEN:
            recheck.schedule(current)  # The rules may have changed too.
    return True


def _state(item: Item) -> tuple[object, ...]:
    return item.status, item.version, item.masked_with, item.erased_at, item.inbox_id
