"""The one way to decide. A decision, its audit event and its delivery commit together."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import timedelta

from reviewqueue import audit
from reviewqueue.core.access import Actor, ItemAccess
from reviewqueue.core.masks import masks_of
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions import queries
from reviewqueue.decisions.own_answers import OwnAnswers, part_verdicts
from reviewqueue.decisions.reasons import Reasons
from reviewqueue.decisions.recording import UNTIMED, NewDecision, PartVerdict, Timing, commit
from reviewqueue.items import backlog, quick_answers, repeats
from reviewqueue.items.content import refresh_item, shown_question
from reviewqueue.items.decided_text import DecidedText
from reviewqueue.items.status import UNFINISHED, awaits_a_person
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict, Forbidden
from reviewqueue.lib.jsontext import Json
from reviewqueue.masking.detection import MASK
from reviewqueue.models import AuditEvent, Change, Content, Decision, Item
from reviewqueue.models.decisions import VIA_SLACK
from reviewqueue.policies import proposals
from reviewqueue.policies.approvals import Approvals
from reviewqueue.policies.context import ItemContext
from reviewqueue.policies.evaluate import (
    evaluate_answer,
    require_reason_to_end,
)
from reviewqueue.policies.verdicts import verdict_of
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
AGREED = "Agreed to the edit"
LONGEST_REASON = 10_000
MASKS_CHANGED = "This item's masks have changed. Look at it, and send its version with your answer."
EDIT_PENDING = (
    "An earlier approver has edited this item. Look at it, and send its version with your answer."
)


class FormChanged(Conflict):
    def __init__(self) -> None:
        super().__init__(
            "This item's form has changed since you saw it, so your answer was not taken. "
            "Look at it again, and give a new answer."
        )


def decide(
    actor: Actor,
    item_id: int,
    answers: Sequence[Answer],
    version: str | None,
    hold: timedelta = NO_HOLD,
    reason: str = "",
    reason_label: str = "",
) -> Decision:
    context = ItemContext.load(actor, item_id)
    return decide_on(context, answers, version, hold, reason, reason_label=reason_label)


def decide_on(
    context: ItemContext,
    answers: Sequence[Answer],
    version: str | None,
    hold: timedelta = NO_HOLD,
    reason: str = "",
    draft: Sequence[Answer] = (),
    timing: Timing = UNTIMED,
    reason_label: str = "",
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
    given = _with_real_values(context, answers, draft)
    answers, resume = _for_the_agent(context, given)
    own, reason = OwnAnswers.of(current.question, seen.answers, given), _reason(reason)
    words = {"answers": [answer_to_json(answer) for answer in answers], **own.words}
    if asked.kind != Kind.BREAKPOINT or resume is not None:  # Continue sends no value.
        words["resume"] = resume
    content, text = _content(item, asked, current.question, words, reason)
    masked, meant = shown_question(item), own.meant
    verdicts = zip(
        (part.name for part in masked.parts),
        part_verdicts(own.shown, meant),
        part_verdicts(current.question, answers),
        strict=True,
    )
    parts = [PartVerdict(*each) for each in verdicts]
    picked = Reasons.of(item.inbox).pick(reason_label, [part.verdict for part in parts])
    made = NewDecision(
        Action.ANSWER,
        verdict_of(own.shown, meant),
        verdict_of(current.question, answers),
        content,
        _pressed(own, masked),
        parts,
        text,
        timing,
        picked,
        masked=_hides_something(item, seen.answers),
    )
    why = reason or picked.label_for(Verdict.REFUSED)

    def gives_same_value(earlier: Sequence[Answer]) -> bool:
        return jsontext.same(resume, current.resume(earlier, actor.name))

    # All of that can be slow, so under the lock only what can have changed is checked again.
    with write_transaction():
        locked = context.locked()
        require_answerable(locked)
        if locked.has.decisions or locked.has.other_items:
            _refuse_while_thread_changes(locked.item)
        if locked.parser != context.parser or locked.approvals.version != seen.version:
            raise FormChanged
        if locked.has.backlog and backlog.has(item.pk, Change.Kind.MOVE):
            raise FormChanged  # Its approvals are still those of the inbox that it has just left.
        result = evaluate_answer(locked, current.question, answers, why, gives_same_value)
        return commit(actor, locked.item, made, hold, result)


def resolved(
    context: ItemContext, shown: Sequence[Answer], draft: Sequence[Answer] = ()
) -> tuple[list[Answer], Json]:
    """Answers to the item as shown, as answers to what was asked; and the value to send."""
    return _for_the_agent(context, _with_real_values(context, shown, draft))


def _with_real_values(
    context: ItemContext, shown: Sequence[Answer], draft: Sequence[Answer]
) -> list[Answer]:
    masks = masks_of(context.item)
    # In the order that the page masked them, so that each mask has the number it had there.
    context.approvals.masked_answers(masks)
    masks.hide_answers(draft)
    return masks.restore(shown)


def _for_the_agent(context: ItemContext, given: Sequence[Answer]) -> tuple[list[Answer], Json]:
    current = context.reading
    try:
        answers = proposals.to_original(current.question, context.approvals.answers, given)
        return answers, current.resume(answers, context.actor.name)
    except InvalidAnswer as invalid:
        masks = masks_of(context.item)
        context.approvals.masked_answers(masks)
        raise masks.hide_problems(invalid) from None


@write_transaction()
def end_thread(
    actor: Actor,
    item_id: int,
    version: str | None,
    hold: timedelta = NO_HOLD,
    reason: str = "",
    timing: Timing = UNTIMED,
    reason_label: str = "",
) -> Decision:
    locked = ItemAccess.load(actor, item_id).locked()
    locked.require_thread_ender()
    item = locked.item
    _require_confirmed(actor, item, version)
    others, reason = other_questions(item), _reason(reason)
    picked = Reasons.of(item.inbox).pick(reason_label, [Verdict.REFUSED])
    require_reason_to_end([item, *others], reason or picked.label)
    words = {"also_ends": [{"item": other.pk, "title": other.headline} for other in others]}
    made = _on_thread(item, Action.END_THREAD, END_THREAD, words, reason)
    # Clearing up after a graph's error judges no action.
    names = [] if item.jammed else [part.name for part in shown_question(item).parts]
    parts = [PartVerdict(name, Verdict.REFUSED, Verdict.REFUSED) for name in names]
    return commit(actor, item, replace(made, parts=parts, timing=timing, picked=picked), hold)


@write_transaction()
def ask_again(
    actor: Actor,
    item_id: int,
    version: str | None,
    hold: timedelta = NO_HOLD,
    timing: Timing = UNTIMED,
) -> Decision:
    locked = ItemAccess.load(actor, item_id).locked()
    actor, item = locked.actor, locked.item
    if not item.jammed:
        raise Conflict("Only a question at which the graph raised an error can be asked again.")
    repeated = repeats.if_asked_again(item)
    if repeated and not actor.is_admin:
        raise Forbidden("Asking again would repeat steps that already ran, so an admin must do it.")
    if repeated and version is None:
        raise Conflict(
            "Asking again repeats steps that already ran. Look at the list of them, "
            "and send its version with your request."
        )
    _require_confirmed(actor, item, version)
    words = {"repeats": [asdict(each) for each in repeated]}
    made = _on_thread(item, Action.ASK_AGAIN, ASK_AGAIN, words)
    return commit(actor, item, replace(made, timing=timing), hold)


def other_questions(item: Item) -> list[Item]:
    others = item.thread.items.filter(status__in=UNFINISHED).exclude(pk=item.pk)
    return list(others.order_by("pk"))


def thread_version(item: Item) -> str:
    """A digest of what the confirmation lists, for ending the thread or asking again."""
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
    if actor.via == VIA_SLACK and (reason := quick_answers.why_not_in_slack(item)):
        raise Forbidden(f"{reason} Nothing was decided. Open it in the inbox.")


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


def _pressed(own: OwnAnswers, masked: Question) -> list[Choice]:
    """The choices made, with their masks, since history lists them and filters by them."""
    return [
        replace(shown, label=AGREED, tone=Tone.YES) if answer != meant else shown
        for part, masked_part, answer, meant in zip(
            own.shown.parts, masked.parts, own.pressed, own.meant, strict=True
        )
        for choice, shown in zip(part.choices, masked_part.choices, strict=True)
        if choice.id == answer.choice
    ]


def _on_thread(
    item: Item,
    action: Decision.Action,
    choice: Choice,
    words: Mapping[str, object],
    reason: str = "",
) -> NewDecision:
    """Its confirmation is shown under the question, with any edit that waits for approval."""
    asked = masks_of(item).real_question(shown_question(item))
    proposed = Approvals.of(item).answers
    shown = proposals.laid_over(asked, proposed)
    own = {
        "shown": [part.args for part in shown.parts],
        "choices": [choice.id],
        "changes": [{} for _ in shown.parts],
    }
    content, text = _content(item, item.content.asked(), asked, {**words, **own}, reason)
    verdict = Verdict.REFUSED if choice.tone == Tone.NO else Verdict.OTHER
    masked = _hides_something(item, proposed)
    return NewDecision(action, verdict, verdict, content, [choice], text=text, masked=masked)


def _hides_something(item: Item, proposed: Sequence[Answer]) -> bool:
    masks = masks_of(item)
    masks.hide_answers(proposed)
    return bool(masks)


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
    item: Item,
    asked: RawQuestion,
    question: Question,
    words: Mapping[str, object],
    reason: str = "",
) -> tuple[Content, DecidedText]:
    kept = {
        "thread": item.thread.key,
        "payload": asked.payload,
        "response_schema": asked.response_schema,
        "question": question_to_json(question),
        **words,
        **({"reason": reason} if reason else {}),
    }
    return audit.digested(kept), DecidedText.of(kept, masks_of(item), item.inbox)
