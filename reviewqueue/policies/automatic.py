"""When a policy may answer in place of a person, and with what."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from reviewqueue.items import quick_answers, warnings
from reviewqueue.items.content import shown_question
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import Decision, Delivery, Handling, Item
from reviewqueue.models.decisions import VIA_POLICY
from reviewqueue.policies.definition import SetAnswer
from reviewqueue.policies.requirements import Applied, Requirements
from reviewqueue.policies.verdicts import verdict_of
from reviewqueue.questions.model import Answer, Asks, Question

MOST_IN_A_ROW, WITHIN = 25, timedelta(days=1)


def why_not(item: Item) -> str:
    """Blank unless the item needs a person, whatever the policy."""
    unread = "It has a warning that a person must read." if warnings.need_a_person(item) else ""
    return quick_answers.why_not(item) or unread


def answers(item: Item, applied: Applied, wanted: SetAnswer) -> list[Answer]:
    """Raises a Conflict that says why the policy must not give them."""
    if obstacle := why_not(item) or applied.match.doubt:
        raise Conflict(obstacle)
    tried = Q(sent_at__isnull=False) | Q(state__in=[Delivery.State.FAILED, Delivery.State.UNKNOWN])
    if item.deliveries.filter(tried).exists():
        raise Conflict("An earlier answer to it may have arrived.")
    question = shown_question(item)
    found = answers_for(question, wanted)
    if found is None:
        raise Conflict("The question does not offer the policy's answer.")
    if not applied.match.covers_all and verdict_of(question, found) != Decision.Verdict.REFUSED:
        raise Conflict("The policy does not match every part of the question.")
    return found


def refuse_to_loop(item: Item) -> None:
    """A graph that asks again after each answer would otherwise be answered for ever."""
    # Questions that were asked together are no loop, so only what came before this one counts.
    earlier = Decision.objects.filter(
        item__thread=item.thread_id, created_at__range=(item.asked_at - WITHIN, item.asked_at)
    )
    ways = list(earlier.order_by("-pk").values_list("via", flat=True)[:MOST_IN_A_ROW])
    if ways == [VIA_POLICY] * MOST_IN_A_ROW:
        raise Conflict(
            f"Policies have answered this thread {MOST_IN_A_ROW} times in a row, "
            "so it may be in a loop."
        )


def automatic(item: Item, requirements: Requirements) -> Applied | None:
    """The policy that would decide this item, even if only as a dry run or a spot check."""
    settings = [
        (each, each.definition.automatic)
        for each in requirements.applied
        if each.definition.automatic
    ]
    live = [(each, setting) for each, setting in settings if not setting.dry_run]
    if not settings or requirements.people or _is_with_a_person(item):
        return None
    if len({(setting.answer.verdict, setting.answer.choice) for _, setting in live}) > 1:
        return None
    for each, setting in sorted(settings, key=lambda pair: (pair[1].dry_run, -pair[1].spot_check)):
        try:
            if each.match.covers_all and answers(item, each, setting.answer):
                return each
        except Conflict:
            continue
    return None


def is_held_back(item: Item, share: float) -> bool:
    """Whether it is a spot check. It never changes for an item, and an agent cannot predict it."""
    drawn = salted_hmac("spot check", str(item.pk), algorithm="sha256").digest()
    return int.from_bytes(drawn[:6]) / 2**48 < share


def _is_with_a_person(item: Item) -> bool:
    claimed = Handling.objects.filter(item=item, claimed_until__gt=timezone.now())
    return item.decisions.exists() or claimed.exists()


def answers_for(question: Question, wanted: SetAnswer) -> list[Answer] | None:
    if wanted.verdict:
        approve = wanted.verdict == "approve"
        return quick_answers.uniform_answers(question, approve=approve, reason=wanted.text)
    choices = [part.choice(wanted.choice) for part in question.parts]
    found = [
        Answer(choice.id, text=None if choice.asks == Asks.NOTHING else wanted.text or None)
        for choice in choices
        if choice and choice.asks in (Asks.NOTHING, Asks.TEXT, Asks.OPTIONAL_TEXT)
    ]
    return found if found and len(found) == len(choices) else None
