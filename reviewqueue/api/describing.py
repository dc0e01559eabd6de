"""An item as the API and the command line give it."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.db.models import F, Prefetch, prefetch_related_objects
from django.http import HttpResponse
from ninja.responses import NinjaJSONEncoder
from pydantic import BaseModel, Field, WithJsonSchema

from reviewqueue.core.access import Actor
from reviewqueue.core.masks import masks_of
from reviewqueue.delivery.effects.recording import effects_of
from reviewqueue.items.warnings import warnings_of
from reviewqueue.lib import jsontext, large_json
from reviewqueue.masking.masks import Masks
from reviewqueue.models import Decision, Delivery, Handling, Item, Oversight
from reviewqueue.policies import updating
from reviewqueue.policies.approvals import Approvals
from reviewqueue.privacy import revealing
from reviewqueue.questions.stored import answer_to_json, question_from_json, question_to_json

# An agent's text can hold half a surrogate pair, which Pydantic's own types refuse.
Text = Annotated[Any, WithJsonSchema({"type": "string"})]
Arguments = Annotated[Any, WithJsonSchema({"type": "object"})]
EffectName = Literal["ran", "errored", "not_run"]
_ENCODER = NinjaJSONEncoder(separators=(",", ":"))
_OUTCOME = ("status", "note", "contradicted", "flagged", "erased_at")
_HOLDERS = {
    "assignee": "assignee__username",
    "assigned_group": "group__name",
    "covering_for": "covering_for__username",
}


class ChoiceOut(BaseModel):
    id: str
    label: str
    tone: Literal["yes", "no", "neutral"]
    asks: Literal["nothing", "args", "text", "optional_text", "value"]
    value_schema: Any = None


class PartOut(BaseModel):
    name: Text
    description: Text
    args: Arguments
    choices: list[ChoiceOut]
    effect: EffectName | None = Field(description="What became of it, or null without evidence.")
    result: Text = Field(description="What the tool gave back, or empty.")
    contradiction: Text = Field(description="How its effect goes against the decision, or empty.")


class DeliveryOut(BaseModel):
    id: int
    state: Delivery.State
    cause: str
    run_id: str


class ApprovalsOut(BaseModel):
    needed: int
    given: int
    next_group: str | None = Field(description="The group that must approve next, if any.")
    by: list[str] = Field(description="Who has approved or proposed these answers.")
    answers: list[dict[str, Any]] = Field(
        description="The answers so far. To agree, send the same."
    )


class ItemOut(BaseModel):
    id: int
    inbox: str
    thread_id: str
    graph: str
    status: Item.Status
    note: str
    asked_at: datetime
    title: str
    headline: str = Field(description="What the queue shows, with any approver's edit.")
    description: Text
    payload: Any
    dialect: str
    repeated: bool = Field(description="It was answered and executed before, and is asked again.")
    warnings: list[Text] = Field(description="What a reviewer is shown before deciding.")
    contradicted: bool = Field(description="An effect goes against the decision.")
    flagged: bool = Field(description="It needs attention, whatever its status, until closed.")
    parts: list[PartOut] = Field(description="With any edit that an earlier approver made.")
    version: str
    priority: int
    due_at: datetime | None
    assignee: str | None
    assigned_group: str | None
    covering_for: str | None = Field(
        description="The absent person whom the assignee stands in for."
    )
    approvals: ApprovalsOut | None = Field(
        None, description="Present while a policy requires approvals."
    )
    resume: Any = Field(
        None, description="The value for the graph. Present once decided, until erased."
    )
    decided_by: str | None = None
    verdict: Decision.Verdict | None = Field(
        None, description="Of what was sent, with every approver's edits. Present once decided."
    )
    delivery: DeliveryOut | None = None


def described(items: list[Item], actor: Actor | None = None) -> list[dict[str, Any]]:
    """Masked, apart from those that this person has just revealed."""
    updating.bring_up_to_date(items)
    revealed = revealing.revealed_among(actor, items) if actor else set()
    _read_outcomes([item for item in items if item.status != Item.Status.OPEN])
    approvals_by_item = Approvals.of_each(items)
    holders = _holders(items)
    return [
        _described(approvals_by_item[item.pk], item.pk in revealed) | holders[item.pk]
        for item in items
    ]


def item_reply(body: dict[str, Any], status: int = 200) -> HttpResponse:
    """Validating would copy every payload. Tests hold these replies to their schemas instead."""
    text = large_json.dump(body, _ENCODER.encode)
    return HttpResponse(text, content_type="application/json", status=status)


def _read_outcomes(items: list[Item]) -> None:
    """In one statement with their deliveries, since a worker may have changed both meanwhile."""
    deliveries = Delivery.objects.select_related("decision__content", "decision__effects_content")
    deliveries = deliveries.annotate(**{f"item_{name}": F(f"item__{name}") for name in _OUTCOME})
    prefetch_related_objects(items, Prefetch("deliveries", deliveries))
    for item in items:
        if delivery := next(iter(item.deliveries.all()), None):
            for name in _OUTCOME:
                setattr(item, name, getattr(delivery, f"item_{name}"))


def _holders(items: list[Item]) -> dict[int, dict[str, str | None]]:
    rows = Handling.objects.filter(item__in=items).values_list("pk", *_HOLDERS.values())
    found = {pk: dict(zip(_HOLDERS, names, strict=True)) for pk, *names in rows}
    return {item.pk: found.get(item.pk) or dict.fromkeys(_HOLDERS) for item in items}


def _described(approvals: Approvals, revealed: bool) -> dict[str, Any]:
    item = approvals.item
    masks = Masks() if revealed else masks_of(item)
    question = large_json.load(item.content.question)
    if revealed:
        question = question_to_json(masks_of(item).real_question(question_from_json(question)))
    proposed = approvals.masked_answers(masks)
    found = _question(item, question, masks)
    found["version"] = approvals.version
    if revealed:
        found["title"] = jsontext.storable(question["title"], 300)
        found["headline"] = jsontext.storable(masks_of(item).real_text(item.headline), 300)
    for part, answer in zip(found["parts"], proposed, strict=False):
        part["args"] = part["args"] | (answer.args or {})
    oversight: Oversight | None = getattr(item, "oversight", None)
    found["due_at"] = oversight.due_at if oversight else None
    if item.status != Item.Status.OPEN:
        _add_effects(found["parts"], item, masks)
        return found | _outcome(item, masks)
    if oversight and (oversight.approvals_needed or proposed):
        found["approvals"] = {
            "needed": oversight.approvals_needed,
            "given": oversight.approvals_given,
            "next_group": oversight.turn or None,
            "by": [each.actor for each in approvals.decisions],
            "answers": [answer_to_json(each) for each in proposed],
        }
    return found


def _question(item: Item, question: dict[str, Any], masks: Masks) -> dict[str, Any]:
    return {
        "id": item.pk,
        "inbox": item.inbox.slug,
        "thread_id": item.thread.key,
        "graph": item.thread.graph,
        "status": item.status,
        "note": masks.show(item.note),
        "asked_at": item.asked_at,
        "title": item.title,
        "headline": item.headline,
        "description": question["description"],
        "payload": masks.hide(large_json.load(item.content.payload.real())),
        "dialect": item.dialect,
        "repeated": item.repeated,
        "warnings": warnings_of(item, masks),
        "contradicted": item.contradicted,
        "flagged": item.flagged,
        "parts": [_part(part) for part in question["parts"]],
        "priority": item.priority,
    }


def _part(part: dict[str, Any]) -> dict[str, Any]:
    choices = [
        {name: choice[name] for name in ("id", "label", "tone", "asks")}
        | ({} if choice["schema"] is None else {"value_schema": choice["schema"]})
        for choice in part["choices"]
    ]
    asked = {name: part[name] for name in ("name", "description", "args")}
    return asked | {"choices": choices, "effect": None, "result": "", "contradiction": ""}


def _add_effects(parts: list[dict[str, Any]], item: Item, masks: Masks) -> None:
    """Adds the effects of the last answer that was sent, even if it was asked again since."""
    answers = [
        each.decision
        for each in _deliveries(item)
        if each.decision.action == Decision.Action.ANSWER and each.state != Delivery.State.NOT_SENT
    ]
    for part, effect in zip(parts, effects_of(answers[-1]) if answers else (), strict=False):
        if shown := effect and effect.masked(masks):
            part.update(
                effect=shown.outcome.value, result=shown.result, contradiction=shown.contradiction
            )


def _deliveries(item: Item) -> list[Delivery]:
    """Sorted here, since the database would copy each decision's contents to do it."""
    return sorted(item.deliveries.all(), key=lambda each: each.pk)


def _outcome(item: Item, masks: Masks) -> dict[str, Any]:
    deliveries = _deliveries(item)
    if not deliveries:
        return {}
    latest = deliveries[-1]
    found: dict[str, Any] = {
        "delivery": {
            "id": latest.pk,
            "state": latest.state,
            "cause": masks.show(latest.cause),
            "run_id": latest.run_id,
        },
    }
    # A decision that was taken back, or came too late, is not what the graph went on with.
    if latest.state == Delivery.State.NOT_SENT:
        return found
    found["decided_by"], found["verdict"] = latest.decision.actor, latest.decision.item_verdict
    if latest.decision.action == Decision.Action.ANSWER and not item.erased_at:
        found["resume"] = masks.cover(latest.decision.content.read().get("resume"))
    return found
