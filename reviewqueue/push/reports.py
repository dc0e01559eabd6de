"""An agent that pushed a question says what it did with the answer."""

from collections.abc import Sequence

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.locks import lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.delivery.effects import recording
from reviewqueue.delivery.effects.recording import Decided, PartEffect
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.models import Decision, Delivery, Item, PushedQuestion
from reviewqueue.push import answers, spending
from reviewqueue.questions.effects import Effect, Finding, Outcome, judge_report


def find(actor: Actor, item_id: int) -> tuple[PushedQuestion, Item]:
    """For the agent that asked, or an admin. Nobody else learns which inbox has the item."""
    missing = NotFound(f"There is no item {item_id} of yours.")
    slug = Item.objects.filter(pk=item_id).values_list("inbox__slug", flat=True).first()
    if slug is None:
        raise missing
    try:
        return answers.find(actor, access.find_push_inbox(actor, slug), item_id)
    except NotFound:
        raise missing from None


def report_effects(
    actor: Actor, row: PushedQuestion, item: Item, effects: Sequence[Effect | None]
) -> None:
    delivery, decided = _delivered(item)
    if len(effects) != (parts := len(decided.question.parts)):
        raise Invalid(
            f"effects must have one entry for each part, and item {item.pk} has {parts}. "
            "Give null for a part whose effect you do not know."
        )
    # An action that failed may be tried again.
    findings = [Finding(each, not each or each.outcome is not Outcome.ERRORED) for each in effects]
    found = decided.effects(findings)
    with write_transaction():
        lock_thread(item.thread_id)
        _refuse_changes(recording.effects_of(Decision.objects.get(pk=delivery.decision_id)), found)
        _record(actor, row, delivery, found)


def report_evidence(actor: Actor, row: PushedQuestion, item: Item, evidence: object) -> None:
    delivery, decided = _delivered(item)
    found = decided.effects(judge_report(decided.question, decided.answers, evidence))
    with write_transaction():
        lock_thread(item.thread_id)
        _record(actor, row, delivery, found)


def _record(
    actor: Actor, row: PushedQuestion, delivery: Delivery, found: Sequence[PartEffect | None]
) -> None:
    recording.record(actor, delivery, found)
    if all(recording.effects_of(Decision.objects.get(pk=delivery.decision_id)) or [None]):
        spending.note_report(row)


def _delivered(item: Item) -> tuple[Delivery, Decided]:
    if item.status != Item.Status.DELIVERED:
        raise Conflict(
            f"Item {item.pk} is {item.status}, so nothing was recorded. Report its effects once "
            "it is delivered."
        )
    deliveries = item.deliveries.select_related("decision__content")
    delivery = deliveries.get(state=Delivery.State.DELIVERED)
    if (decided := Decided.of(delivery.decision)) is None:
        raise answers.Erased(f"Item {item.pk} has been erased, so nothing was recorded.")
    return delivery, decided


def _refuse_changes(known: Sequence[PartEffect | None], found: Sequence[PartEffect | None]) -> None:
    for number, (old, new) in enumerate(zip(known, found, strict=False), 1):
        if not (old and new and old.final):
            continue
        if new.outcome != old.outcome or new.contradiction not in ("", old.contradiction):
            raise Conflict(
                f"Part {number} already has the effect {old.outcome}, and this report differs "
                "from that one. Nothing was recorded."
            )
