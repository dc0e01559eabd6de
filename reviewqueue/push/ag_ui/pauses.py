"""Makes items of a pause. A thread waits on one pause at a time, and only until it expires."""

import json
from collections.abc import Sequence
from dataclasses import replace

from reviewqueue.core.access import WORKER, Actor
from reviewqueue.core.locks import lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.models import Delivery, Inbox, Item, PushedQuestion
from reviewqueue.push import rows, submit
from reviewqueue.sources.ag_ui.events import BadEvent
from reviewqueue.sources.ag_ui.pause import EXPIRES_AT, Pause, moment, why_expired
from reviewqueue.sources.ag_ui.run_parser import pause_in
from reviewqueue.sources.kinds import kinds_that
from reviewqueue.sources.pushed import Posed

PAUSED_ANEW = "The thread has since paused at another question."


def push(actor: Actor, inbox: Inbox, thread_id: str, posed: Posed) -> tuple[Item, bool]:
    """For an application that ran the agent itself. Gives the first item, and whether it is new."""
    if not thread_id:
        raise Invalid("Give thread_id: the threadId of the run that was interrupted.")
    pause = _pause_in(posed)
    asked = [(each.id, each.asked.payload, each.asked.response_schema) for each in pause.interrupts]
    # The same words under other ids, or at another checkpoint, are another question.
    unique = jsontext.digest([posed.key, thread_id, asked, pause.carried.get("state")])
    name = f"{posed.key[:200]}/{unique[:32]}"
    return ask(actor, inbox, thread_id, pause.posed(name, posed.metadata), limited=True)


@write_transaction()
def ask(
    actor: Actor, inbox: Inbox, thread_id: str, posed: Sequence[Posed], *, limited: bool = False
) -> tuple[Item, bool]:
    """A pause that the inbox itself heard is not limited, since nobody could push it again."""
    pushed = [submit.push(actor, inbox, thread_id, each, limited=limited) for each in posed]
    first, is_new = pushed[0]
    if is_new:
        # Whatever is answered here resumes the thread, whoever described the question.
        owner = first.thread.pushed_questions.values_list("asker_id", flat=True).earliest("pk")
        if owner != actor.user_id and not actor.is_admin:
            raise Conflict("That thread is another agent's. Use its token, or another thread_id.")
        if first.thread.deliveries.filter(state__in=Delivery.IN_FLIGHT).exists():
            raise Conflict("The inbox is resuming this thread, and will hear its next interrupt.")
        waiting = first.thread.pushed_questions.filter(waiting=True)
        for row in waiting.exclude(interrupt_id__in=[item.interrupt_id for item, _ in pushed]):
            submit.stop_asking(actor, row, PAUSED_ANEW)
    return first, is_new


def close_expired() -> None:
    """A periodic task."""
    items = Item.objects.filter(
        inbox__kind__in=kinds_that(lambda kind: kind.starts_runs),
        status=Item.Status.OPEN,
        content__metadata__contains=jsontext.dump(EXPIRES_AT),
    )
    for thread_id, name, metadata in items.values_list(
        "thread_id", "interrupt_id", "content__metadata"
    ):
        if reason := why_expired(moment(json.loads(metadata.real()).get(EXPIRES_AT))):
            _close(thread_id, name, reason)


@write_transaction()
def _close(thread_id: int, interrupt_id: str, reason: str) -> None:
    lock_thread(thread_id)
    row = PushedQuestion.objects.filter(interrupt_id=interrupt_id, waiting=True).first()
    if row and rows.item_of(row).status == Item.Status.OPEN:
        submit.stop_asking(WORKER, row, reason)


def _pause_in(posed: Posed) -> Pause:
    try:
        pause = pause_in(posed.asked.payload)
    except BadEvent as error:
        raise Invalid(f"The payload cannot be used. {error}") from None
    if pause is None:
        raise Invalid(
            "The payload holds no AG-UI interrupt. Send the interrupted run's events as a list, "
            "or the one event that reported the interrupt."
        )
    if (schema := posed.asked.response_schema) is None:
        return pause
    interrupts = (
        replace(each, asked=replace(each.asked, response_schema=schema))
        for each in pause.interrupts
    )
    return replace(pause, interrupts=tuple(interrupts))
