"""A reviewer's message to an agent that has finished its turn: who may send one, and when."""

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.masks import refuse_masks
from reviewqueue.lib.errors import Conflict, Forbidden, Invalid
from reviewqueue.lib.jsontext import Json
from reviewqueue.models import Inbox, Item
from reviewqueue.sources.base import Snapshot
from reviewqueue.sources.langgraph.checkpoints import State
from reviewqueue.threads import run_status
from reviewqueue.threads.client import ThreadClient, items_of

LONGEST = 20_000
KEY = "messages"

QUESTION_WAITS = "This thread has a question that is not settled. Settle it before you write."


def require_right(actor: Actor, inbox: Inbox) -> None:
    access.require_decider(actor, inbox)
    if not inbox.allow_messages:
        raise Forbidden(f"{inbox.name} does not allow messages. An admin can turn them on.")


def is_offered(actor: Actor, inbox: Inbox, key: str) -> bool:
    allowed = inbox.allow_messages and access.may_decide(actor, inbox)
    return allowed and _newest_delivered(inbox, key) is not None


def item_for(inbox: Inbox, key: str) -> Item:
    """The item that the conversation goes on from, whose story tells of the message."""
    # In any inbox, since a thread can have moved.
    of_thread = Item.objects.filter(thread__deployment=inbox.deployment, thread__key=key)
    if any(status in Item.UNFINISHED for status in of_thread.values_list("status", flat=True)):
        raise Conflict(QUESTION_WAITS)
    if item := _newest_delivered(inbox, key):
        return item
    raise Conflict(
        "A message must follow a delivered item, and this thread has none in this inbox."
    )


def as_input(text: str) -> Json:
    if not text.strip():
        raise Invalid("Write a message.", "text")
    if len(text) > LONGEST:
        raise Invalid(f"A message has up to {LONGEST:,} characters, not {len(text):,}.", "text")
    if any(each == "\0" or "\ud800" <= each <= "\udfff" for each in text):
        raise Invalid("The message has a NUL or an incomplete character. Remove it.", "text")
    refuse_masks(text, "text")
    return {KEY: [{"role": "user", "content": text}]}


def require_finished_turn(client: ThreadClient, snapshot: Snapshot, state: State) -> None:
    """Any input starts the graph afresh, so it would drop a question or a step that is left."""
    if snapshot.pending or snapshot.blocked:
        raise Conflict(QUESTION_WAITS)
    if snapshot.ended_by_hand:
        raise Conflict("This thread was ended, so it cannot receive a message.")
    run = run_status.foremost(list(snapshot.runs))
    if run_status.stage(run, state) != run_status.RunPhase.FINISHED:
        raise Conflict("This thread's last run did not finish, so it cannot receive a message.")
    values, assistant = state.scopes[0].values, str(snapshot.inherited.get("assistant_id"))
    keeps_them = isinstance(values, dict) and isinstance(values.get(KEY), list)
    if not keeps_them or client.source.ignores_input(assistant, KEY):
        raise Conflict(f"This graph has no “{KEY}” input, so it would run without your message.")


def _newest_delivered(inbox: Inbox, key: str) -> Item | None:
    return items_of(inbox, [key], [Item.Status.DELIVERED]).filter(erased_at=None).last()
