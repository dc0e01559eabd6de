"""Keeps an item's approvals when a new release reads its payload into a new form."""

from collections.abc import Callable

from reviewqueue.items import backlog
from reviewqueue.lib import jsontext
from reviewqueue.models import Change, Decision, Item
from reviewqueue.questions.model import InvalidAnswer, RawQuestion, Reading
from reviewqueue.questions.stored import parse_answers, question_from_json


def keep_approvals(item: Item, read: Callable[[RawQuestion], Reading]) -> None:
    """Before its new form is saved. They are kept if each still means and sends the same."""
    collected = item.decisions.filter(version=item.version, outcome=Decision.Outcome.COLLECTING)
    if (approvals := list(collected.select_related("content"))) and backlog.has(
        item.pk, Change.Kind.UPGRADE
    ):
        reading = read(item.content.asked())
        if all(_means_the_same(each, reading) for each in approvals):
            collected.update(version=reading.version)


def _means_the_same(approval: Decision, reading: Reading) -> bool:
    kept = approval.content.read()
    answers = parse_answers(kept["answers"])
    try:
        resume = reading.resume(answers, approval.actor)
    except InvalidAnswer:
        return False
    before, now = (
        [
            choice.tone
            for part, answer in zip(each.parts, answers, strict=True)
            if (choice := part.choice(answer.choice))
        ]
        for each in (question_from_json(kept["question"]), reading.question)
    )
    return before == now and jsontext.same(resume, kept.get("resume"))
