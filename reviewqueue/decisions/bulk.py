"""One verdict on several items. Each is still its own decision, made through `decide`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions.decide import FormChanged, decide_on, require_answerable
from reviewqueue.decisions.recording import Timing
from reviewqueue.items import quick_answers, triage
from reviewqueue.items.content import shown_question
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict, Refused
from reviewqueue.models import BulkResult, Decision, Item
from reviewqueue.policies import updating
from reviewqueue.policies.context import ItemContext
from reviewqueue.questions.model import Answer, InvalidAnswer, Question

MOST_ITEMS = 200
IN_BULK = Timing(in_bulk=True)


@dataclass(frozen=True)
class Entry:
    item: Item
    question: Question
    labels: str = ""  # What would be chosen.
    obstacle: str = ""
    claimer: str = ""  # A colleague.

    @property
    def version(self) -> str:
        return _version(self.item)


def _version(item: Item) -> str:
    """Covers its warnings too, so that one that came after the confirmation stops the decision."""
    warnings = item.content.warnings.real()
    return item.version + ("" if warnings == "[]" else jsontext.digest(warnings)[:8])


def plan(actor: Actor, item_ids: list[int], *, approve: bool) -> list[Entry]:
    entries = []
    for context in _contexts(actor, item_ids):
        item, question = context.item, shown_question(context.item)
        try:
            answers = _answers(context, question, approve, "")
            claimer = triage.of(item).claimer
            colleague = claimer.username if claimer and claimer.pk != actor.user_id else ""
            entries.append(Entry(item, question, _labels(question, answers), claimer=colleague))
        except Refused as refusal:
            entries.append(Entry(item, question, obstacle=str(refusal)))
    return entries


def carry_out(
    actor: Actor,
    key: UUID,
    versions: dict[int, str],
    *,
    approve: bool,
    reason: str,
    reason_labels: Mapping[int, str],
) -> QuerySet[BulkResult]:
    """`versions` is what the confirmation listed, by item id. `key` names that confirmation.

    Each inbox has reasons of its own, so `reason_labels` is by inbox id.
    """
    done = set(results(actor, key).values_list("item", flat=True))
    for context in _contexts(actor, [pk for pk in versions if pk not in done]):
        item = context.item
        row: dict[str, Any] = {"key": key, "user_id": actor.user_id, "item": item}
        try:
            if versions[item.pk] != _version(item):
                raise FormChanged
            answers = _answers(context, shown_question(item), approve, reason)
            noted = "" if approve or all(each.text for each in answers) else reason
            with write_transaction():
                hold, label = item.inbox.undo_time, reason_labels.get(item.inbox_id, "")
                decision = decide_on(
                    context, answers, item.version, hold, noted, timing=IN_BULK, reason_label=label
                )
                BulkResult.objects.update_or_create({"decision": decision, "obstacle": ""}, **row)
        except (Refused, InvalidAnswer) as refusal:
            # The other post of a double click may be what stopped this one.
            BulkResult.objects.get_or_create(
                {"obstacle": jsontext.storable(str(refusal), 1000)}, **row
            )
    return results(actor, key)


def results(actor: Actor, key: UUID) -> QuerySet[BulkResult]:
    theirs = BulkResult.objects.filter(user_id=actor.user_id or 0, key=key)
    return theirs.filter(item__inbox__in=access.visible_inboxes(actor))


def made_with(decision: Decision) -> Q:
    """That decision, and the others of its bulk decision."""
    key = BulkResult.objects.filter(decision=decision).values_list("key", flat=True).first()
    return Q(bulk__user=decision.user_id, bulk__key=key) if key else Q(pk=decision.pk)


def _contexts(actor: Actor, item_ids: list[int]) -> list[ItemContext]:
    visible = Item.objects.filter(inbox__in=access.visible_inboxes(actor), pk__in=item_ids)
    found = visible.select_related("inbox", "thread", "content", "handling").in_bulk()
    updating.bring_up_to_date(list(found.values()))
    inboxes = {item.inbox for item in found.values()}
    rights = {inbox: access.may_decide(actor, inbox) for inbox in inboxes}
    items = (found[pk] for pk in dict.fromkeys(item_ids) if pk in found)
    return [ItemContext(actor, item, rights[item.inbox]) for item in items]


def _answers(context: ItemContext, question: Question, approve: bool, reason: str) -> list[Answer]:
    require_answerable(context)
    if obstacle := quick_answers.why_not(context.item):
        raise Conflict(obstacle)
    approvals = context.approvals
    if not approvals.is_plain:
        raise Conflict(f"{approvals.decisions[0].actor} has proposed another answer to it.")
    if approve:
        count = context.requirements(approvals.answers).count(approvals.approvers())
        if obstacle := approvals.obstacle(context.actor, count):
            raise Conflict(obstacle)
    answers = quick_answers.uniform_answers(question, approve=approve, reason=reason)
    if answers is None:
        raise Conflict(f"It has no single button that {'approves' if approve else 'refuses'} it.")
    return answers


def _labels(question: Question, answers: list[Answer]) -> str:
    chosen = (
        part.choice(answer.choice) for part, answer in zip(question.parts, answers, strict=True)
    )
    return ", ".join(dict.fromkeys(choice.label for choice in chosen if choice))
