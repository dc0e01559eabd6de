"""Keeps a decision's effects, and raises the alarm when one goes against it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Self

from django.db.models import Q
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.audit.selection import CONTRADICTED, EFFECT_RECORDED
from reviewqueue.core.access import Actor
from reviewqueue.core.locks import require_thread_lock
from reviewqueue.lib import jsontext
from reviewqueue.masking.masks import Masks
from reviewqueue.masking.titles import LONGEST_LINE, without_cut_words
from reviewqueue.models import Decision, Delivery, Item
from reviewqueue.notifications import outbox
from reviewqueue.questions.effects import Finding, Outcome, contradiction
from reviewqueue.questions.effects.model import RESULT_LENGTH
from reviewqueue.questions.model import Answer, Question
from reviewqueue.questions.stored import parse_answers, question_from_json


@dataclass(frozen=True)
class Decided:
    """A decision's question and answers, with their real values."""

    question: Question
    answers: Sequence[Answer]

    @classmethod
    def of(cls, decision: Decision) -> Self | None:
        """None once erased, and for a decision that is no answer."""
        words = decision.content.read()
        if "answers" not in words:
            return None
        return cls(question_from_json(words["question"]), parse_answers(words["answers"]))

    def effects(self, findings: Sequence[Finding]) -> "list[PartEffect | None]":
        return [
            PartEffect(
                found.effect.outcome,
                found.final,
                _whole_words(found.effect.result),
                without_cut_words(contradiction(part, answer, found.effect)),
            )
            if found.effect
            else None
            for part, answer, found in zip(self.question.parts, self.answers, findings, strict=True)
        ]


@dataclass(frozen=True)
class PartEffect:
    """Its texts are real until it is masked, and blank once erased."""

    outcome: Outcome
    final: bool
    result: str = ""
    contradiction: str = ""

    def masked(self, masks: Masks) -> Self:
        result, sentence = masks.cover([self.result, self.contradiction])
        return replace(self, result=result, contradiction=sentence)


def effects_of(decision: Decision) -> list[PartEffect | None]:
    """One for each part, or none at all. Only a decision that has some costs a query."""
    words = decision.effects_content.read() if decision.effects_content else {}
    texts = words.get("results", ()), words.get("contradictions", ())
    return [
        PartEffect(Outcome(kept["outcome"]), kept["final"], result or "", sentence or "")
        if kept
        else None
        for kept, result, sentence in zip_longest(json.loads(decision.effects), *texts)
    ]


def record(actor: Actor, delivery: Delivery, found: Sequence[PartEffect | None]) -> None:
    """Adds to what is known. It records an event only if that says something new."""
    require_thread_lock(delivery.thread_id)
    decision = Decision.objects.select_related("item").get(pk=delivery.decision_id)
    before = effects_of(decision) or [None] * len(found)
    after = [_newer(old, new) for old, new in zip(before, found, strict=True)]
    if after == before or decision.item.erased_at:
        return
    # Earlier approvals of the same answers share them, as they share the outcome.
    approvals = Decision.objects.filter(item=decision.item_id).filter(
        Q(pk=decision.pk) | Q(completed_by=decision)
    )
    kept = [each and {"outcome": each.outcome.value, "final": each.final} for each in after]
    approvals.update(effects=jsontext.dump(kept))
    if list(map(_said, after)) == list(map(_said, before)):
        return
    content = audit.keep(
        {
            "results": [each.result if each else "" for each in after],
            "contradictions": [each.contradiction if each else "" for each in after],
        }
    )
    approvals.update(effects_content=content)
    item = Item.objects.filter(pk=decision.item_id)
    item.update(changed_at=timezone.now())  # For open pages.
    if is_alarm := _contradicting(after) > _contradicting(before):
        approvals.update(contradicted=True, unread_outcome=True)
        item.update(contradicted=True, flagged=True)
        outbox.note(outbox.Occasion.FAILED, decision.item)
        outbox.note_bad_outcome(decision)
    audit.record(
        CONTRADICTED if is_alarm else EFFECT_RECORDED,
        actor,
        item=decision.item,
        content=content,
        decision=decision.pk,
        delivery=delivery.pk,
        effects=[each and each.outcome.value for each in after],
        contradicted=bool(_contradicting(after)),
    )


def _newer(old: PartEffect | None, new: PartEffect | None) -> PartEffect | None:
    if old is None or new is None:
        return old or new
    # A second try does not undo what the first one did.
    return old if old.final or (old.contradiction and not new.contradiction) else new


def _said(effect: PartEffect | None) -> PartEffect | None:
    return effect and replace(effect, final=True)


def _contradicting(effects: Sequence[PartEffect | None]) -> int:
    return sum(bool(each and each.contradiction) for each in effects)


def _whole_words(result: str) -> str:
    """Masking would not recognise a value that was cut in two."""
    if len(result) < RESULT_LENGTH:
        return result
    return result[:-LONGEST_LINE] + without_cut_words(result[-LONGEST_LINE:])
