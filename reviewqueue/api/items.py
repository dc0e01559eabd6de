from typing import Any, Literal

from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic import BaseModel, Field

from reviewqueue.api.describing import ItemOut, described, item_reply
from reviewqueue.api.shapes import ERRORS, PAGE_SIZE, Body, Error, Flag, Limit, actor_of
from reviewqueue.core import access, admission
from reviewqueue.core.access import Actor
from reviewqueue.decisions import decide as decisions
from reviewqueue.delivery import recovery
from reviewqueue.items import repeats
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Item
from reviewqueue.questions.stored import parse_answers
from reviewqueue.queue.listing import Selection
from reviewqueue.sync.job import watch

router = Router(tags=["Items"])

PAGE_BYTES = 16 * 1024 * 1024

Remedy = Literal["take_back", "check_again", "send_again", "reopen", "close"]


class ItemsOut(BaseModel):
    items: list[ItemOut]
    next_cursor: str | None


class AnswerIn(Body):
    choice: str
    args: dict[str, Any] | None = Field(None, description="The arguments that changed.")
    text: str | None = None
    value: Any = None


class DecisionIn(Body):
    answers: list[AnswerIn]
    version: str | None = None
    reason: str = Field("", description="For the record alone. The agent does not see it.")
    reason_label: str = Field("", description="One of the inbox's reasons, also for the record.")


class ThreadActionIn(Body):
    version: str | None = Field(None, description="From GET /items/ID/thread.")


class EndThreadIn(ThreadActionIn):
    reason: str = Field("", description="For the record.")
    reason_label: str = Field("", description="One of the inbox's reasons for refusing.")


class RemedyIn(Body):
    remedy: Remedy
    delivery: int | None = Field(
        None, description="The id of the delivery that you saw. Not needed to close a flagged item."
    )


class ThreadOut(BaseModel):
    version: str
    other_items: list[int]
    repeats: list[str] = Field(description="What asking again would run a second time.")


@router.get("/items", response={200: ItemsOut, ERRORS: Error})
def list_items(
    request: HttpRequest,
    inbox: str = "",
    status: str = "",
    thread_id: str = "",
    q: str = "",
    contradicted: Flag = None,
    limit: Limit = PAGE_SIZE,
    cursor: str = "",
) -> Any:
    """By priority, then oldest first. Without `status`, items of every status.

    A page of large items may hold fewer than `limit`. Only a null `next_cursor` marks the end.
    """
    actor = actor_of(request)
    if status and status not in Item.Status:
        raise Invalid(f"status must be one of: {', '.join(Item.Status.values)}.")
    inbox_ids = (access.find_inbox(actor, inbox).pk,) if inbox else access.visible_ids(actor)
    watch(inbox_ids)
    statuses = (status,) if status else ()
    selection = Selection(inbox_ids, statuses, thread_id, q, contradicted=contradicted)
    page, size = selection.page(limit, cursor).within(PAGE_BYTES)
    admission.require_room(request, size)
    return item_reply({"items": described(page.items(), actor), "next_cursor": page.next_cursor})


@router.get("/items/{id:item_id}", response={200: ItemOut, ERRORS: Error})
def get_item(request: HttpRequest, item_id: int) -> Any:
    item = access.find_item(actor_of(request), item_id)
    admission.require_room_for(request, item)
    watch([item.inbox_id])
    return item_reply(described([item], actor_of(request))[0])


@router.post("/items/{id:item_id}/decision", response={202: ItemOut, ERRORS: Error})
def decide(request: HttpRequest, item_id: int, body: DecisionIn) -> Any:
    """One answer for each part, in order. It is recorded now, and sent by a worker."""
    actor = actor_of(request)
    answers = parse_answers([answer.model_dump(exclude_unset=True) for answer in body.answers])
    decisions.decide(
        actor, item_id, answers, body.version, reason=body.reason, reason_label=body.reason_label
    )
    return _accepted(actor, item_id)


@router.delete("/items/{id:item_id}/decision", response={202: ItemOut, ERRORS: Error})
def withdraw(request: HttpRequest, item_id: int) -> Any:
    """Takes back your own latest approval or decision, while nothing has been sent."""
    actor = actor_of(request)
    theirs = access.find_item(actor, item_id).decisions.filter(actor=actor.name)
    recovery.withdraw(actor, item_id, theirs.aggregate(last=Max("pk", default=0))["last"])
    return _accepted(actor, item_id)


@router.get("/items/{id:item_id}/thread", response={200: ThreadOut, ERRORS: Error})
def get_thread(request: HttpRequest, item_id: int) -> Any:
    """What else ending this item's thread, or asking again, would touch."""
    actor = actor_of(request)
    item = access.find_item(actor, item_id)
    # Some may have been answered in another inbox, and only an admin can act on the list.
    repeated = repeats.if_asked_again(item) if item.jammed else []
    return {
        "version": decisions.thread_version(item),
        "other_items": [other.pk for other in decisions.other_questions(item)],
        "repeats": [
            each.name if actor.reads_everything else "A step that ran" for each in repeated
        ],
    }


@router.post("/items/{id:item_id}/end-thread", response={202: ItemOut, ERRORS: Error})
def end_thread(request: HttpRequest, item_id: int, body: EndThreadIn) -> Any:
    decisions.end_thread(
        actor_of(request), item_id, body.version, reason=body.reason, reason_label=body.reason_label
    )
    return _accepted(actor_of(request), item_id)


@router.post("/items/{id:item_id}/ask-again", response={202: ItemOut, ERRORS: Error})
def ask_again(request: HttpRequest, item_id: int, body: ThreadActionIn) -> Any:
    """After the graph raised on an answer. Needs `version` where steps would be repeated."""
    decisions.ask_again(actor_of(request), item_id, body.version)
    return _accepted(actor_of(request), item_id)


@router.post("/items/{id:item_id}/remedy", response={202: ItemOut, ERRORS: Error})
def apply_remedy(request: HttpRequest, item_id: int, body: RemedyIn) -> Any:
    """For a delivery that waits, failed or may not have arrived, or an item that is flagged."""
    recovery.apply(actor_of(request), item_id, body.remedy, body.delivery)
    return _accepted(actor_of(request), item_id)


def _accepted(actor: Actor, item_id: int) -> HttpResponse:
    return item_reply(described([access.find_item(actor, item_id)], actor)[0], 202)
