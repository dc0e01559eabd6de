"""What a person can do about a decision that waits or went wrong, or an item that is flagged."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core.access import OPERATOR, Actor, ItemAccess, find_item
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import announce_work
from reviewqueue.db.expressions import among
from reviewqueue.delivery import outcomes
from reviewqueue.delivery.effects import calls
from reviewqueue.items.content import refresh_item
from reviewqueue.items.headlines import follow_edit
from reviewqueue.items.status import NEEDS_ATTENTION, awaits_a_person, set_status
from reviewqueue.lib.errors import Conflict, Forbidden, Invalid
from reviewqueue.models import Decision, Delivery, Item
from reviewqueue.policies import enforce
from reviewqueue.policies.evaluate import require_still_enough
from reviewqueue.sync import hints

State, Status, Outcome = Delivery.State, Item.Status, Decision.Outcome

UNDER_WAY = (Outcome.COLLECTING, Outcome.PENDING)


def options(access: ItemAccess, delivery: Delivery | None) -> list[str]:
    """The names, in REMEDIES, of those that apply to an item and its latest delivery."""
    actor, item = access.actor, access.item
    if item.flagged and item.status != Status.DECIDED:
        return ["close"] if actor.is_admin else []
    if delivery is None or item.inbox.removed_at or not access.may_decide:
        return []
    decision = delivery.decision
    if item.status == Status.DECIDED:
        theirs = actor.is_admin or decision.user_id == actor.user_id
        unsent = delivery.state == State.WAITING and delivery.sent_at is None
        return ["take_back"] if theirs and unsent else []
    if item.status not in NEEDS_ATTENTION or awaits_a_person(item):
        return []
    found = ["check_again"] if delivery.due_at else []
    if delivery.raced:
        return [*found, "close"] if actor.is_admin else found
    if decision.action == Decision.Action.ANSWER or actor.is_admin:
        found.append("send_again")
    return [*found, "reopen"]


def take_back(actor: Actor, item_id: int, delivery_id: int) -> None:
    with _locked(actor, item_id, delivery_id, "take_back") as (item, delivery):
        _cancel(actor, item, delivery, f"{actor.name} took it back.")


@write_transaction()
def withdraw(actor: Actor, item_id: int, decision_id: int) -> None:
    """Takes back one's own decision, alone or one approval of several, while nothing is sent."""
    item = ItemAccess.load(actor, item_id).locked().item
    decision = item.decisions.filter(pk=decision_id, actor=actor.name).first()
    if decision is None or decision.outcome not in UNDER_WAY:
        raise Conflict("You have no decision on this item that can still be taken back.")
    if decision.outcome == Outcome.PENDING:
        delivery = item.deliveries.select_related("decision").latest("pk")
        if delivery.decision == decision:
            return take_back(actor, item_id, delivery.pk)
        if delivery.state != State.WAITING or delivery.decision.deliveries.exclude(sent_at=None):
            raise Conflict("It is too late to take it back: it has been sent.")
        _cancel(actor, item, delivery, f"{actor.name} took back an approval that came before it.")
    Decision.objects.filter(pk=decision.pk).update(outcome=Outcome.NOT_SENT, unread_outcome=False)
    audit.record("decision.withdrawn", actor, item=item, decision=decision.pk)
    item = find_item(actor, item_id)
    follow_edit(item)
    enforce.review(item)


def unsent(decisions: Sequence[Decision]) -> QuerySet[Decision]:
    """Those that can still be withdrawn."""
    either = Q(decision=OuterRef("pk")) | Q(decision=OuterRef("completed_by"))
    sent = Delivery.objects.filter(either).exclude(sent_at=None)
    ids = among(each.pk for each in decisions)
    return Decision.objects.filter(~Exists(sent), pk__in=ids, outcome__in=UNDER_WAY)


def check_again(actor: Actor, item_id: int, delivery_id: int) -> None:
    with _locked(actor, item_id, delivery_id, "check_again") as (_, delivery):
        delivery.due_at = timezone.now()
        delivery.save()


def send_again(actor: Actor, item_id: int, delivery_id: int) -> None:
    """The same decision, under the same marker, verified afresh like any other."""
    with _locked(actor, item_id, delivery_id, "send_again") as (item, delivery):
        require_still_enough(item, delivery.decision)
        _stop_looking(delivery)
        outcomes.revive(delivery.decision, item)
        again = Delivery(
            decision=delivery.decision, item=item, thread=item.thread, due_at=timezone.now()
        )
        calls.carry_over(delivery, again)
        again.save()
        audit.record(
            "delivery.sent_again", actor, item=item, decision=again.decision_id, delivery=again.pk
        )


def reopen(actor: Actor, item_id: int, delivery_id: int) -> None:
    with _locked(actor, item_id, delivery_id, "reopen") as (item, delivery):
        _stop_looking(delivery)
        set_status(item, outcomes.unanswered_status(item))
        _look_at_it_afresh(item)
        audit.record("item.reopened", actor, item=item, decision=delivery.decision_id)


@write_transaction()
def close(actor: Actor, item_id: int, delivery_id: int | None) -> None:
    """The decision's outcome stays as it is: looking into it does not change what we know."""
    item, delivery = _allowed(actor, item_id, delivery_id, "close")
    if item.flagged:  # Agents poll its status, so that stays too.
        Item.objects.filter(pk=item.pk).update(flagged=False, changed_at=timezone.now())
    elif delivery:
        _stop_looking(delivery)
        set_status(item, Status.SUPERSEDED, f"{actor.name} looked into it and closed it.")
        _look_at_it_afresh(item)
    audit.record("item.closed", actor, item=item, decision=delivery and delivery.decision_id)


REMEDIES = {each.__name__: each for each in (take_back, check_again, send_again, reopen, close)}


def apply(actor: Actor, item_id: int, remedy: str, delivery_id: int | None) -> None:
    """A flagged item may never have had a delivery."""
    if remedy == "close":
        return close(actor, item_id, delivery_id)
    if delivery_id is None:
        raise Invalid(f"{remedy} needs the id of the delivery that you looked at.", "delivery")
    REMEDIES[remedy](actor, item_id, delivery_id)


@contextmanager
def _locked(
    actor: Actor, item_id: int, delivery_id: int, remedy: str
) -> Iterator[tuple[Item, Delivery]]:
    with write_transaction():
        item, delivery = _allowed(actor, item_id, delivery_id, remedy)
        yield item, cast(Delivery, delivery)  # It has that id.
        announce_work()


def _allowed(
    actor: Actor, item_id: int, delivery_id: int | None, remedy: str
) -> tuple[Item, Delivery | None]:
    """Locks the item, and gives it with its latest delivery."""
    access = ItemAccess.load(actor, item_id).locked()
    item = access.item
    delivery = item.deliveries.select_related("decision").order_by("pk").last()
    # The id stops a second click, or a stale tab, from acting on a later attempt.
    is_latest = delivery_id == (delivery and delivery.pk)
    if not (is_latest or (item.flagged and delivery_id is None)):
        raise Conflict("This item has changed since you looked at it. Nothing was done.")
    if remedy not in options(access, delivery):
        if remedy in options(replace(access, actor=OPERATOR), delivery):
            raise Forbidden("Only an admin can do that to this decision.")
        raise Conflict("That is no longer possible for this item. Nothing was done.")
    return item, delivery


def _cancel(actor: Actor, item: Item, delivery: Delivery, cause: str) -> None:
    status = outcomes.unanswered_status(item)
    outcomes.settle(delivery, State.NOT_SENT, cause, item_status=status, actor=actor)
    _look_at_it_afresh(item)
    enforce.review(find_item(actor, item.pk))


def _stop_looking(delivery: Delivery) -> None:
    delivery.due_at = None
    delivery.save()
    Decision.objects.filter(pk=delivery.decision_id).update(unread_outcome=False)


def _look_at_it_afresh(item: Item) -> None:
    refresh_item(item.pk, item.thread_id)
    hints.read_soon(item.inbox_id, item.thread.key)
