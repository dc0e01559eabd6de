"""An approval is good for one call: its agent spends it, or it expires, or a restore voids it."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core.access import WORKER, Actor
from reviewqueue.core.locks import lock_thread, require_thread_lock
from reviewqueue.core.transactions import write_transaction
from reviewqueue.items.status import NEEDS_ATTENTION, UNFINISHED, set_status
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import Decision, Delivery, Item, PushedQuestion
from reviewqueue.push import answers, rows

Status, Use = Item.Status, PushedQuestion.Use

LIFETIME = timedelta(hours=1)
# Its answer may yet be delivered with no new decision.
_UNSETTLED = (Status.DECIDED, *NEEDS_ATTENTION)

MAY_HAVE_RUN = (
    "The agent has spent this approval and has not reported an effect. The tool may have run."
)
EXPIRED = "The agent did not use this answer within an hour, so it has expired."
REASKED = "The agent asked again in other words before it used this answer, so it has expired."
VOIDED = (
    "A backup has been restored, so this answer is void. If it was spent after that backup was "
    "made, the tool may have run."
)


@write_transaction()
def spend(actor: Actor, row: PushedQuestion, nonce: str) -> None:
    """Returns only for the first nonce, however often that comes."""
    row, item = _locked(row)
    digest = jsontext.digest(nonce)
    if row.spent_with == digest:
        return
    if obstacle := _why_not(row, item):
        raise Conflict(obstacle)
    row.use, row.spent_with = Use.SPENT, digest
    row.save(update_fields=["use", "spent_with"])
    set_status(item, Status.DELIVERED, MAY_HAVE_RUN)
    audit.record("item.spent", actor, item=item)


def _why_not(row: PushedQuestion, item: Item) -> str:
    if row.spent_with:
        return f"Another call has spent the approval of item {item.pk}, and may have run the tool."
    if item.status != Status.DELIVERED:
        return f"Item {item.pk} is {item.status}, so it has no approval to spend."
    if item.erased_at:
        raise answers.Erased(f"Item {item.pk} has been erased, so it has no approval to spend.")
    if _is_refused(item):
        return f"Item {item.pk} was refused, so it has no approval to spend."
    if row.use == Use.VOID:
        return f"The approval of item {item.pk} is void, because a backup has been restored."
    if _has_expired(row):
        return f"The approval of item {item.pk} has expired. It was good for an hour."
    if row.use == Use.UNUSED:
        return f"The approval of item {item.pk} has expired, because its call was asked again."
    if row.use not in (Use.UNTRACKED, Use.UNSPENT):
        return f"The effect of item {item.pk} has been reported, so its approval is used up."
    return ""


def note_report(row: PushedQuestion) -> None:
    """The agent has said what it did, so the answer is used up and no longer in doubt."""
    require_thread_lock(row.thread_id)
    row, item = _locked(row)
    if row.use in (Use.UNTRACKED, Use.REPORTED):
        return
    row.use = Use.UNUSED if _is_refused(item) else Use.REPORTED
    row.save(update_fields=["use"])
    if item.note.real() in (MAY_HAVE_RUN, EXPIRED, REASKED, VOIDED):
        set_status(item, Status.DELIVERED)


def is_used_up(row: PushedQuestion, item: Item) -> bool:
    """Of a question that was pushed with `once`: whether the same push is now another call."""
    if row.use != Use.UNSPENT or item.erased_at or item.status == Status.SUPERSEDED:
        return True
    return item.status not in UNFINISHED and _has_expired(row)


def in_doubt_under(inbox_id: int, key_digest: str) -> int | None:
    """The item of the last such call that was let through, unless its effect is known."""
    through = _under(inbox_id, key_digest).filter(use__in=[Use.SPENT, Use.VOID, Use.REPORTED])
    last = through.order_by("pk").last()
    return rows.item_of(last).pk if last and last.use != Use.REPORTED else None


def unspent_under(inbox_id: int, key_digest: str) -> list[PushedQuestion]:
    return list(_under(inbox_id, key_digest).filter(use=Use.UNSPENT))


def expire_due() -> None:
    """A periodic task. It only puts on the record what the clock has already made so."""
    due = PushedQuestion.objects.filter(use=Use.UNSPENT, closed_at__lt=timezone.now() - LIFETIME)
    for row in due.defer("posed"):
        _expire(WORKER, row)


def expire_under(actor: Actor, inbox_id: int, key_digest: str) -> None:
    """Before a new question under the key. Otherwise one call could have two approvals."""
    for row in unspent_under(inbox_id, key_digest):
        _expire(actor, row)


@write_transaction()
def _expire(actor: Actor, row: PushedQuestion) -> None:
    row, item = _locked(row)
    if row.use != Use.UNSPENT:
        return
    row.use = Use.UNUSED
    row.save(update_fields=["use"])
    if item.status == Status.DELIVERED and not item.erased_at:
        set_status(item, Status.DELIVERED, EXPIRED if _has_expired(row) else REASKED)
        audit.record("item.expired", actor, item=item)


def unspent() -> list[PushedQuestion]:
    """Those whose answer is out, on its way or held, and could still be spent."""
    leaving = Item.objects.filter(status__in=_UNSETTLED).values("interrupt_id")
    # By the backup's clock, any that is not yet marked as expired may have been in time.
    out = Q(use=Use.UNSPENT, waiting=False) | Q(closed_at__gte=timezone.now() - LIFETIME)
    found = PushedQuestion.objects.filter(out | Q(interrupt_id__in=leaving))
    return list(found.filter(use__in=[Use.UNTRACKED, Use.UNSPENT]).defer("posed"))


def void(actor: Actor, found: Sequence[PushedQuestion]) -> None:
    """For a restored copy, which cannot know what the original spent."""
    for row in found:
        require_thread_lock(row.thread_id)
        item = rows.item_of(row)
        if item.status not in (*_UNSETTLED, Status.DELIVERED) or _is_refused(item):
            continue
        PushedQuestion.objects.filter(pk=row.pk).update(use=Use.VOID)
        if item.once:  # Other agents take an answer without spending it, so theirs stands.
            if item.status == Status.DELIVERED and not item.erased_at:
                set_status(item, Status.DELIVERED, VOIDED)
            audit.record("item.voided", actor, item=item)


def _under(inbox_id: int, key_digest: str) -> QuerySet[PushedQuestion]:
    tracked = PushedQuestion.objects.filter(use__gt=Use.UNTRACKED).defer("posed")
    return tracked.filter(inbox=inbox_id, key_digest=key_digest)


def _locked(row: PushedQuestion) -> tuple[PushedQuestion, Item]:
    lock_thread(row.thread_id)
    return PushedQuestion.objects.defer("posed").get(pk=row.pk), rows.item_of(row)


def _has_expired(row: PushedQuestion) -> bool:
    return row.closed_at is None or row.closed_at + LIFETIME < timezone.now()


def _is_refused(item: Item) -> bool:
    sent = item.deliveries.exclude(state=Delivery.State.NOT_SENT).order_by("pk")
    return sent.values_list("decision__item_verdict", flat=True).last() == Decision.Verdict.REFUSED
