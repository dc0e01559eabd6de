import json
from contextlib import suppress
from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router, Status
from pydantic import BaseModel, BeforeValidator, Field

from reviewqueue.api import long_polls
from reviewqueue.api.describing import EffectName, ItemOut, described, item_reply
from reviewqueue.api.shapes import ERRORS, Body, Error, actor_of
from reviewqueue.core import access, admission
from reviewqueue.core.masks import masks_for
from reviewqueue.items.status import UNFINISHED
from reviewqueue.lib import jsontext, large_json
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Item, PushedQuestion
from reviewqueue.push import answers, limits, reports, spending, submit
from reviewqueue.push.ag_ui import pauses
from reviewqueue.questions.effects import Effect, Outcome
from reviewqueue.questions.effects.model import RESULT_LENGTH
from reviewqueue.questions.model import RawQuestion
from reviewqueue.sources.pushed import Posed

router = Router(tags=["Pushing"], exclude_unset=True)

LONGEST_WAIT = 30


class QuestionIn(Body):
    key: str = Field(description="Your own name for this question.")
    payload: Any
    thread_id: str | None = Field(
        None, description="By default the key, or a UUID if that is long or holds personal data."
    )
    response_schema: Any = None
    metadata: dict[str, Any] | None = Field(None, description="Short, plain values are kept.")
    once: bool = Field(
        False, description="The answer is for one call. Once it is used, the same push asks again."
    )


class SpendIn(Body):
    nonce: str = Field(min_length=1, max_length=200, description="Random, and new for each call.")


class EffectIn(Body):
    effect: EffectName
    result: Any = Field(None, description="What the tool gave back. It is kept as text.")
    args: dict[str, Any] | None = Field(None, description="All the arguments that it ran with.")

    def read(self) -> Effect:
        result = "" if self.result is None else self.result
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        return Effect(Outcome(self.effect), jsontext.storable(text, RESULT_LENGTH), self.args)


def _spelled_out(given: object) -> object:
    return {"effect": given} if isinstance(given, str) else given


_Reported = Annotated[
    EffectIn | None,
    BeforeValidator(_spelled_out, json_schema_input_type=EffectIn | EffectName | None),
]


class EffectsIn(Body):
    effects: list[_Reported] | None = Field(None, description="One for each part, or null.")
    evidence: dict[str, Any] | None = Field(
        None, description="In place of `effects`: the messages that the Python client sends."
    )


class PushedItemOut(ItemOut):
    key: str


class FinalAnswerOut(BaseModel):
    id: int
    key: str
    thread_id: str
    status: Item.Status
    note: str
    resume: Any = Field(None, description="Present only when the status is `delivered`.")
    decided_by: str | None = None


@router.post(
    "/inboxes/{slug}/items", response={frozenset({200, 201}): PushedItemOut, ERRORS | {429}: Error}
)
def push_item(request: HttpRequest, slug: str, body: QuestionIn) -> Any:
    """The same key and payload give the same item. A new payload supersedes an unfinished one.

    Pushing a superseded or withdrawn question asks it again, unless its key was answered since.
    A new item past one of the agent's limits gets 429, with `Retry-After`.
    """
    actor = actor_of(request)
    inbox = access.find_push_inbox(actor, slug)
    metadata = body.metadata or {}
    node = jsontext.storable(name, 200) if isinstance(name := metadata.get("node"), str) else ""
    posed = Posed(body.key, RawQuestion(body.payload, body.response_schema, node), metadata)
    if body.once and inbox.source_kind.starts_runs:
        raise Invalid(
            "This inbox resumes its agents itself, so “once” cannot be used here. Leave it out, "
            "or use a push inbox."
        )
    with limits.telling_admins(actor, inbox):
        if inbox.source_kind.starts_runs:
            item, is_new = pauses.push(actor, inbox, body.thread_id or "", posed)
        else:
            item, is_new = submit.push(actor, inbox, body.thread_id or "", posed, once=body.once)
    return _described(item, body.key, 201 if is_new else 200)


@router.get("/inboxes/{slug}/items/{id:item_id}", response={200: PushedItemOut, ERRORS: Error})
def get_pushed_item(request: HttpRequest, slug: str, item_id: int) -> Any:
    row, item = _own(request, slug, item_id)
    admission.require_room_for(request, item)
    return _described(item, row.key.real())


@router.delete("/inboxes/{slug}/items/{id:item_id}", response={204: None, ERRORS: Error})
def withdraw_item(request: HttpRequest, slug: str, item_id: int) -> Any:
    submit.withdraw(actor_of(request), _own(request, slug, item_id)[0])
    return Status(204, None)


@router.get(
    "/inboxes/{slug}/items/{id:item_id}/answer",
    response={200: FinalAnswerOut, ERRORS | {410}: Error},
)
def get_answer(
    request: HttpRequest, slug: str, item_id: int, wait: Annotated[float, Query(0, ge=0)] = 0
) -> Any:
    """Waits `wait` seconds, 30 at most, for the status `delivered`, `superseded` or `dismissed`."""
    row, item = _own(request, slug, item_id)
    if item.status in UNFINISHED:
        long_polls.wait_for(request, item.pk, min(wait, LONGEST_WAIT))
    elif item.status == Item.Status.DELIVERED:
        admission.require_room_for(request, item)
    names = {"id": item.pk, "key": row.key.real(), "thread_id": item.thread.key}
    note = masks_for(item.inbox).show(item.note)
    return item_reply(names | {"status": item.status, "note": note} | answers.final_answer(item))


@router.post("/items/{id:item_id}/spend", response={200: PushedItemOut, ERRORS | {410}: Error})
def spend_approval(request: HttpRequest, item_id: int, body: SpendIn) -> Any:
    """Call it just before acting. Only the first nonce gets a 200, and may be sent again."""
    actor = actor_of(request)
    row, item = reports.find(actor, item_id)
    spending.spend(actor, row, body.nonce)
    item.refresh_from_db()
    return _described(item, row.key.real())


@router.post("/items/{id:item_id}/effects", response={200: PushedItemOut, ERRORS | {410}: Error})
def report_effects(request: HttpRequest, item_id: int, body: EffectsIn) -> Any:
    """The agent that asked says what it did with a delivered answer. It is safe to repeat."""
    actor = actor_of(request)
    row, item = reports.find(actor, item_id)
    if (body.effects is None) == (body.evidence is None):
        raise Invalid("Give either effects, with one for each part, or evidence.")
    if body.effects is None:
        reports.report_evidence(actor, row, item, body.evidence)
    else:
        reports.report_effects(
            actor, row, item, [each.read() if each else None for each in body.effects]
        )
    item.refresh_from_db()
    return _described(item, row.key.real())


def _own(request: HttpRequest, slug: str, item_id: int) -> tuple[PushedQuestion, Item]:
    actor = actor_of(request)
    return answers.find(actor, access.find_push_inbox(actor, slug), item_id)


def _described(item: Item, key: str, status: int = 200) -> HttpResponse:
    """The item as its agent sees it: without a decision or an edit that could still be undone."""
    found: dict[str, Any] = described([item])[0] | {"key": key}
    for name in ("approvals", "resume", "decided_by"):
        found.pop(name, None)
    found["headline"] = item.asked_headline or item.title
    stored = large_json.load(item.content.question)["parts"]
    for part, asked in zip(found["parts"], stored, strict=True):
        part["args"] = asked["args"]
    with suppress(answers.Erased):
        found |= answers.final_answer(item)
    return item_reply(found, status)
