"""A delivered decision as examples, one for each part."""

from collections.abc import Iterator, Sequence
from typing import Any

from reviewqueue.audit.approvers import counted_names
from reviewqueue.masking.detection import Masking
from reviewqueue.masking.masks import Masks
from reviewqueue.models import DecidedPart, Decision, Delivery
from reviewqueue.models.decisions import effect_outcomes
from reviewqueue.questions.model import Asks, Tone
from reviewqueue.questions.stored import question_from_json

Example = dict[str, Any]


def examples_of(
    approvals: Sequence[Decision], contents: Sequence[dict[str, Any]], positions: Sequence[int]
) -> Iterator[Example]:
    """The last approval is the decision that was sent. It gives nothing once erased."""
    decision, words = approvals[-1], contents[-1]
    if not words:
        return
    item = decision.item
    masks = Masks(Masking.parse(item.inbox.masking or decision.inbox.masking))
    masks.hide([words["payload"], words["response_schema"]])
    asked = question_from_json(words["question"])
    question = masks.cover_question(asked)
    typed = [masks.cover_typed(each.get("reason", "")) for each in contents]
    rows = [{part.position: part for part in each.parts.all()} for each in approvals]
    effects = dict(enumerate(effect_outcomes(decision.effects)))
    decided_by = counted_names(approvals)
    for position in positions:
        part, answer = asked.parts[position], words["answers"][position]
        shown, choice = question.parts[position], part.choice(answer["choice"])
        runs = choice and (choice.tone == Tone.YES or choice.asks == Asks.ARGS)
        reason, label = _reason([each.get(position) for each in rows], typed)
        yield {
            "item": item.pk,
            "part": position,
            "inbox": decision.inbox.slug,
            "graph": item.thread.graph,
            "thread_id": item.thread.key,
            "run_id": _run_id(decision),
            "title": question.title,
            "description": shown.description or question.description,
            "details": question.details,
            "action": shown.name,
            "args": shown.args,
            "final_args": masks.cover(part.args | answer.get("args", {})) if runs else None,
            "verdict": rows[-1][position].item_verdict,
            "choice": masks.cover(answer["choice"]),
            "text": masks.cover(answer.get("text")),
            "value": masks.cover(answer.get("value")),
            "reason": reason or label or None,
            "reason_label": label or None,
            "effect": effects.get(position),
            "decided_by": decided_by,
            "decided_at": decision.created_at.isoformat(),
        }


def _reason(parts: Sequence[DecidedPart | None], typed: Sequence[str]) -> tuple[str, str]:
    """Typed and picked, by the first who gave one. Those who approved later only agreed."""
    given = zip(typed, (part.reason_label if part else "" for part in parts), strict=True)
    return next(filter(any, given), ("", ""))


def _run_id(decision: Decision) -> str | None:
    arrived = (each for each in decision.deliveries.all() if each.state == Delivery.State.DELIVERED)
    return next((each.run_id for each in arrived if each.run_id), None)
