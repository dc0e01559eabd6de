"""The one way to decide. A decision, its audit event and its delivery commit together."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from reviewqueue import access, audit, jsontext, lifecycle, reading, repeats
from reviewqueue.access import Actor
from reviewqueue.database import announce_work
from reviewqueue.errors import Conflict, Forbidden
from reviewqueue.models import Chosen, Content, Decision, Delivery, Item
from reviewqueue.questions.model import Answer, Asked, Choice, Kind, Question, Tone
from reviewqueue.questions.stored import answer_to_json, question_to_json

Action, Status = Decision.Action, Item.Status

NO_HOLD = timedelta()
END_THREAD = Choice("end_thread", "End thread", Tone.NO)
ASK_AGAIN = Choice("ask_again", "Ask again")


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
) -> Decision:
    """Raises InvalidAnswer, or a Refused that says why not."""
    item = access.find_item(actor, item_id)
    require_answerable(actor, item)
    reader = reading.Reader.of(item.inbox_id)
    asked = item.content.asked()
    current = reader.read(asked)
    if current.version != item.version:
        reading.refresh(item.pk, item.thread_id)
    if current.version != item.version or version not in (None, current.version):
        raise FormChanged
    resume = current.resume(answers, actor.name)
    words: dict[str, object] = {"answers": [answer_to_json(answer) for answer in answers]}
    if asked.kind != Kind.BREAKPOINT:
        words["resume"] = resume
    content = _content(item, asked, current.question, words)
    picked = (
        part.choice(answer.choice)
        for part, answer in zip(current.question.parts, answers, strict=True)
    )
    # All of that can be slow, so under the lock only what can have changed is checked again.
    with transaction.atomic():
        item = _locked(actor, item)
        require_answerable(actor, item)
        _refuse_while_thread_changes(item)
        if reading.Reader.of(item.inbox_id) != reader:
            raise FormChanged
        return _commit(actor, item, Action.ANSWER, content, [each for each in picked if each], hold)


@transaction.atomic
def end_thread(
    actor: Actor, item_id: int, version: str | None, hold: timedelta = NO_HOLD
) -> Decision:
    item = _locked(actor, access.find_item(actor, item_id))
    if not access.may_end_threads(actor, item.inbox):
        raise Forbidden("You cannot end threads in this inbox. Ask an admin.")
    _require_confirmed(actor, item, version)
    others = [{"item": other.pk, "title": other.title} for other in other_questions(item)]
    content = _content(item, item.content.asked(), reading.shown(item), {"also_ends": others})
    return _commit(actor, item, Action.END_THREAD, content, [END_THREAD], hold)


@transaction.atomic
def ask_again(
    actor: Actor, item_id: int, version: str | None, hold: timedelta = NO_HOLD
) -> Decision:
    item = _locked(actor, access.find_item(actor, item_id))
    access.require_decider(actor, item.inbox)
    if not item.jammed:
        raise Conflict("Only a question at which the graph raised an error can be asked again.")
    repeated = repeats.if_asked_again(item)
    if repeated and not actor.is_admin:
        raise Forbidden("Asking again would repeat steps that already ran, so an admin must do it.")
    if repeated and version is None:
        raise Conflict("Asking again repeats steps that already ran. Send the list's version.")
    _require_confirmed(actor, item, version)
    words = {"repeats": [asdict(each) for each in repeated]}
    content = _content(item, item.content.asked(), reading.shown(item), words)
    return _commit(actor, item, Action.ASK_AGAIN, content, [ASK_AGAIN], hold)


def other_questions(item: Item) -> list[Item]:
    others = item.thread.items.filter(status__in=lifecycle.UNFINISHED).exclude(pk=item.pk)
    return list(others.order_by("pk"))


def thread_version(item: Item) -> str:
    """Names what a confirmation for the whole thread lists."""
    others = [[other.pk, other.status] for other in other_questions(item)]
    repeated = [asdict(each) for each in repeats.if_asked_again(item)] if item.jammed else []
    return jsontext.digest([others, repeated])[:16]


def require_answerable(actor: Actor, item: Item) -> None:
    access.require_decider(actor, item.inbox)
    if item.status != Status.OPEN:
        raise _no_longer_open(actor, item)
    if item.note:
        raise Conflict(item.note)


def _require_confirmed(actor: Actor, item: Item, version: str | None) -> None:
    if not lifecycle.awaits_a_person(item):
        raise _no_longer_open(actor, item)
    _refuse_while_thread_changes(item)
    if version not in (None, thread_version(item)):
        raise Conflict("The thread has changed since you looked. Check the list again.")


def _refuse_while_thread_changes(item: Item) -> None:
    live = Delivery.objects.filter(thread_id=item.thread_id, state__in=Delivery.LIVE)
    other = live.exclude(decision__action=Action.ANSWER).select_related("decision").first()
    if other:
        doing = "ending" if other.decision.action == Action.END_THREAD else "restarting"
        raise Conflict(f"{other.decision.actor} is {doing} this thread. Nothing was recorded.")


def _no_longer_open(actor: Actor, item: Item) -> Conflict:
    winner = item.decisions.exclude(outcome=Decision.Outcome.NOT_SENT).order_by("pk").last()
    if winner is None:
        return Conflict(f"This item is no longer open, so nothing was sent. {item.note}".strip())
    chosen = ", ".join(each.label for each in winner.chosen.all())
    who = "You have" if winner.actor == actor.name else f"{winner.actor} has"
    return Conflict(f"{who} already decided this item ({chosen}). Nothing more was sent.")


def _locked(actor: Actor, item: Item) -> Item:
    lifecycle.lock_thread(item.thread_id)
    return access.find_item(actor, item.pk)


def _content(item: Item, asked: Asked, shown: Question, words: Mapping[str, object]) -> Content:
    context: dict[str, object] = {
        "thread": item.thread.key,
        "payload": asked.payload,
        "response_schema": asked.response_schema,
        "question": question_to_json(shown),
    }
    return audit.digested(context | dict(words))


def _commit(
    actor: Actor,
    item: Item,
    action: Decision.Action,
    content: Content,
    choices: Sequence[Choice],
    hold: timedelta,
) -> Decision:
    content.save()
    decision = Decision.objects.create(
        item=item,
        inbox_id=item.inbox_id,
        user_id=actor.user_id,
        actor=actor.name,
        via=actor.via,
        action=action,
        content=content,
    )
    Chosen.objects.bulk_create(
        Chosen(
            decision=decision,
            choice=jsontext.storable(choice.id, 100),
            label=jsontext.storable(choice.label, 100),
            tone=choice.tone,
        )
        for choice in {choice.id: choice for choice in choices}.values()
    )
    send_at = timezone.now() + hold
    Delivery.objects.create(
        decision=decision, item=item, thread_id=item.thread_id, not_before=send_at, due_at=send_at
    )
    lifecycle.move(item, Status.DECIDED)
    audit.record(
        "decision.made",
        actor,
        item=item,
        content=decision.content,
        decision=decision.pk,
        action=action.value,
        dialect=item.dialect,
        version=item.version,
    )
    announce_work()
    return decision
