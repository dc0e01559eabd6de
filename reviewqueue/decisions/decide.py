"""The one way to decide. A decision, its audit event and its delivery commit together."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core.access import Actor, ItemAccess
from reviewqueue.core.masks import masks_of
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import announce_work
from reviewqueue.decisions import queries
from reviewqueue.items import repeats, triage
from reviewqueue.items.content import refresh_item, shown_question
from reviewqueue.items.status import UNFINISHED, awaits_a_person, set_status
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict, Forbidden
from reviewqueue.lib.jsontext import Json
from reviewqueue.masking.detection import MASK
from reviewqueue.models import AuditEvent, Chosen, Content, Decision, Delivery, Item
from reviewqueue.policies import enforce, proposals
from reviewqueue.policies.approvals import Approvals
from reviewqueue.policies.context import ItemContext
from reviewqueue.policies.evaluate import (
    ApprovalResult,
    evaluate_answer,
    require_reason_to_end,
    verdict_of,
)
from reviewqueue.questions.model import (
    Answer,
    Choice,
    InvalidAnswer,
    Kind,
    Problem,
    Question,
    RawQuestion,
    Tone,
)
from reviewqueue.questions.stored import answer_to_json, question_to_json

Action, Outcome, Verdict, Status = Decision.Action, Decision.Outcome, Decision.Verdict, Item.Status

NO_HOLD = timedelta()
END_THREAD = Choice("end_thread", "End thread", Tone.NO)
ASK_AGAIN = Choice("ask_again", "Ask again")
ENOUGH = ApprovalResult()
LONGEST_REASON = 10_000
MASKS_CHANGED = "This item's masks have changed. Look at it, and send its version with your answer."
EDIT_PENDING = (
    "An earlier approver has edited this item. Look at it, and send its version with your answer."
)


@dataclass(frozen=True)
class _Made:
    action: Decision.Action
    verdict: Decision.Verdict
    content: Content
    choices: Sequence[Choice]


class FormChanged(Conflict):
    def __init__(self) -> None:
        super().__init__(
            "This item's form has changed since you saw it, so your answer was not taken. "
            "Look at it again and answer afresh."
        )


def decide(
    actor: Actor,
    item_id: int,
    answers: Sequence[Answer],
    version: str | None,
    hold: timedelta = NO_HOLD,
    reason: str = "",
) -> Decision:
    return decide_on(ItemContext.load(actor, item_id), answers, version, hold, reason)


def decide_on(
    context: ItemContext,
    answers: Sequence[Answer],
    version: str | None,
    hold: timedelta = NO_HOLD,
    reason: str = "",
    draft: Sequence[Answer] = (),
) -> Decision:
    """Takes answers to the item as it is shown, with its masks, any earlier approver's edit, and
    any draft that the form was filled in with.

    Raises InvalidAnswer, or a Refused that says why not.
    """
    require_answerable(context)
    actor, item, current, seen = context.actor, context.item, context.reading, context.approvals
    asked = item.content.asked()
    if current.version != item.version:
        refresh_item(item.pk, item.thread_id)
        raise FormChanged
    if version is None and seen.has_edit:
        raise Conflict(EDIT_PENDING)
    if version is None and _may_hold_old_masks(seen, answers):
        raise Conflict(MASKS_CHANGED)
    if version not in (None, seen.version):
        raise FormChanged
    answers, resume = resolved(context, answers, draft)
    words: dict[str, object] = {"answers": [answer_to_json(answer) for answer in answers]}
    if asked.kind != Kind.BREAKPOINT or resume is not None:  # Continue sends no value.
        words["resume"] = resume
    reason = _reason(reason)
    content = _content(item, asked, current.question, words, reason)
    picked = _as_shown(item, current.question, answers)

    def gives_same_value(earlier: Sequence[Answer]) -> bool:
        return jsontext.same(resume, current.resume(earlier, actor.name))

    # All of that can be slow, so under the lock only what can have changed is checked again.
    with write_transaction():
        locked = context.locked()
        require_answerable(locked)
        _refuse_while_thread_changes(locked.item)
        if locked.parser != context.parser or locked.approvals.version != seen.version:
            raise FormChanged
        result = evaluate_answer(locked, current.question, answers, reason, gives_same_value)
        verdict = verdict_of(current.question, answers)
        made = _Made(Action.ANSWER, verdict, content, picked)
        return _commit(actor, locked.item, made, hold, result)


def resolved(
    context: ItemContext, shown: Sequence[Answer], draft: Sequence[Answer] = ()
) -> tuple[list[Answer], Json]:
    """Answers to the item as shown, as answers to what was asked; and the value to send."""
    approvals, current, masks = context.approvals, context.reading, masks_of(context.item)
    # In the order that the page masked them, so that each mask has the number it had there.
    approvals.masked_answers(masks)
    masks.hide_answers(draft)
    real = masks.restore(shown)
    try:
        answers = proposals.to_original(current.question, approvals.answers, real)
        return answers, current.resume(answers, context.actor.name)
    except InvalidAnswer as invalid:
        raise masks.hide_problems(invalid) from None


@write_transaction()
def end_thread(
    actor: Actor, item_id: int, version: str | None, hold: timedelta = NO_HOLD, reason: str = ""
) -> Decision:
    locked = ItemAccess.load(actor, item_id).locked()
    locked.require_thread_ender()
    item = locked.item
    _require_confirmed(actor, item, version)
    others, reason = other_questions(item), _reason(reason)
    require_reason_to_end([item, *others], reason)
    words = {"also_ends": [{"item": other.pk, "title": other.title} for other in others]}
    content = _content(item, item.content.asked(), _real_question(item), words, reason)
    return _commit(
        actor, item, _Made(Action.END_THREAD, Verdict.REFUSED, content, [END_THREAD]), hold
    )


@write_transaction()
def ask_again(
    actor: Actor, item_id: int, version: str | None, hold: timedelta = NO_HOLD
) -> Decision:
    locked = ItemAccess.load(actor, item_id).locked()
    actor, item = locked.actor, locked.item
    if not item.jammed:
        raise Conflict("Only a question at which the graph raised an error can be asked again.")
    repeated = repeats.if_asked_again(item)
    if repeated and not actor.is_admin:
        raise Forbidden("Asking again would repeat steps that already ran, so an admin must do it.")
    if repeated and version is None:
        raise Conflict("Asking again repeats steps that already ran. Send the list's version.")
    _require_confirmed(actor, item, version)
    words = {"repeats": [asdict(each) for each in repeated]}
    content = _content(item, item.content.asked(), _real_question(item), words)
    return _commit(actor, item, _Made(Action.ASK_AGAIN, Verdict.OTHER, content, [ASK_AGAIN]), hold)


def other_questions(item: Item) -> list[Item]:
    others = item.thread.items.filter(status__in=UNFINISHED).exclude(pk=item.pk)
    return list(others.order_by("pk"))


def thread_version(item: Item) -> str:
    """Names what a confirmation for the whole thread lists."""
    others = [[other.pk, other.status] for other in other_questions(item)]
    repeated = [asdict(each) for each in repeats.if_asked_again(item)] if item.jammed else []
    return jsontext.digest([others, repeated])[:16]


def require_answerable(access: ItemAccess) -> None:
    access.require_decider()
    actor, item = access.actor, access.item
    if item.status != Status.OPEN:
        raise _no_longer_open(actor, item)
    if item.note:
        raise Conflict(masks_of(item).show(item.note))


def _require_confirmed(actor: Actor, item: Item, version: str | None) -> None:
    if not awaits_a_person(item):
        raise _no_longer_open(actor, item)
    _refuse_while_thread_changes(item)
    if version not in (None, thread_version(item)):
        raise Conflict("The thread has changed since you looked. Check the list again.")


def _refuse_while_thread_changes(item: Item) -> None:
    for other in queries.thread_changes(item.thread_id):
        doing = "ending" if other.action == Action.END_THREAD else "restarting"
        raise Conflict(f"{other.actor} is {doing} this thread. Nothing was recorded.")


def _no_longer_open(actor: Actor, item: Item) -> Conflict:
    winner = (
        item.decisions.exclude(outcome__in=[Outcome.NOT_SENT, Outcome.COLLECTING])
        .order_by("pk")
        .last()
    )
    if winner is None:
        note = masks_of(item).show(item.note)
        return Conflict(f"This item is no longer open, so nothing was sent. {note}".strip())
    chosen = ", ".join(winner.labels)
    who = "You have" if winner.actor == actor.name else f"{winner.actor} has"
    return Conflict(f"{who} already decided this item ({chosen}). Nothing more was sent.")


def _as_shown(item: Item, question: Question, answers: Sequence[Answer]) -> list[Choice]:
    """The choices made, with their masks, since history lists them and filters by them."""
    return [
        masked
        for part, shown, answer in zip(
            question.parts, shown_question(item).parts, answers, strict=True
        )
        for choice, masked in zip(part.choices, shown.choices, strict=True)
        if choice.id == answer.choice
    ]


def _real_question(item: Item) -> Question:
    return masks_of(item).real_question(shown_question(item))


def _may_hold_old_masks(seen: Approvals, answers: Sequence[Answer]) -> bool:
    """Settings and proposals number the masks, and only the version tells which were seen."""
    item = seen.item
    if not MASK.search(repr(answers)):
        return False
    changes = AuditEvent.objects.filter(kind="inbox.personal_data_changed", inbox_id=item.inbox_id)
    return seen.version != item.version or changes.filter(at__gt=item.asked_at).exists()


def _reason(typed: str) -> str:
    if len(typed) > LONGEST_REASON:
        message = f"A reason holds up to {LONGEST_REASON:,} characters."
        raise InvalidAnswer(Problem(message, field="reason"))
    return typed.strip()


def _content(
    item: Item, asked: RawQuestion, shown: Question, words: Mapping[str, object], reason: str = ""
) -> Content:
    context: dict[str, object] = {
        "thread": item.thread.key,
        "payload": asked.payload,
        "response_schema": asked.response_schema,
        "question": question_to_json(shown),
    }
    return audit.digested(context | dict(words) | ({"reason": reason} if reason else {}))


def _commit(
    actor: Actor, item: Item, made: _Made, hold: timedelta, result: ApprovalResult = ENOUGH
) -> Decision:
    made.content.save()
    now = timezone.now()
    decision = Decision(
        item=item,
        inbox_id=item.inbox_id,
        user_id=actor.user_id,
        actor=actor.name,
        via=actor.via,
        action=made.action,
        verdict=made.verdict,
        content=made.content,
        version=item.version,
        outcome=Outcome.PENDING if result.completes else Outcome.COLLECTING,
        created_at=now,
        firm_at=now + hold,
    )
    decision.save()
    chosen = [
        Chosen(
            decision=decision,
            choice=jsontext.storable(choice.id, 100),
            label=jsontext.storable(choice.label, 100),
            tone=choice.tone,
        )
        for choice in {choice.id: choice for choice in made.choices}.values()
    ]
    Chosen.objects.bulk_create(chosen)
    decision.labels = [each.label for each in chosen]
    if result.replaces:
        _rows(result.replaces).update(outcome=Outcome.NOT_SENT, unread_outcome=True)
    if result.completes:
        _queue_delivery(item, decision, result.joins)
    else:
        triage.let_go(actor, item)
    audit.record(
        "decision.made",
        actor,
        item=item,
        content=decision.content,
        decision=decision.pk,
        action=made.action.value,
        verdict=made.verdict.value,
        dialect=item.dialect,
        **result.facts,
    )
    enforce.review(item)
    return decision


def _queue_delivery(item: Item, decision: Decision, earlier: Sequence[Decision]) -> None:
    if earlier:
        _rows(earlier).update(outcome=Outcome.PENDING, completed_by=decision)
    send_at = max(each.firm_at for each in (decision, *earlier))
    delivery = Delivery(
        decision=decision, item=item, thread_id=item.thread_id, not_before=send_at, due_at=send_at
    )
    delivery.save()
    set_status(item, Status.DECIDED)
    announce_work()


def _rows(decisions: Sequence[Decision]) -> QuerySet[Decision]:
    return Decision.objects.filter(pk__in=[each.pk for each in decisions])
