"""What the policies make of one answer: enough by itself, one approval of several, or refused."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from reviewqueue.core.locks import require_thread_lock, share_policies
from reviewqueue.items import redrafts
from reviewqueue.items.content import shown_question
from reviewqueue.items.status import UNFINISHED
from reviewqueue.lib.errors import Conflict, Forbidden
from reviewqueue.models import Decision, Inbox, Item
from reviewqueue.models.decisions import VIA_POLICY, VIA_SLACK
from reviewqueue.policies.approvals import Approvals, approver, approvers_of
from reviewqueue.policies.context import ItemContext
from reviewqueue.policies.counting import Count
from reviewqueue.policies.requirements import Requirements, requirements_for
from reviewqueue.policies.verdicts import verdict_of
from reviewqueue.questions.model import Answer, Asks, InvalidAnswer, Problem, Question, Tone
from reviewqueue.questions.stored import parse_answers

Verdict = Decision.Verdict

NEEDS_REASON = "A policy of this inbox asks for the reason for a refusal."
NOT_IN_SLACK = "A policy of this inbox forbids deciding this item in Slack. Open it in the inbox."
NEEDS_A_PERSON = (
    "A policy requires a person to approve this item. "
    "On the command line, say who you are with --as NAME."
)


@dataclass(frozen=True)
class ApprovalResult:
    completes: bool = True  # The answer can go to the agent.
    joins: Sequence[Decision] = ()  # Earlier approvals of the same value.
    replaces: Sequence[Decision] = ()  # Earlier approvals of another.
    requirements: Requirements = field(default_factory=Requirements)
    count: Count | None = None
    feedback_by_one: bool = False  # It needs no more approvals: it only asks for a redraft.
    lapsed: Sequence[Decision] = ()  # Those that it replaces because the item's form has changed.

    def facts(self, inbox: Inbox) -> dict[str, Any]:
        found: dict[str, object] = {
            **self.requirements.facts(inbox),
            "joins": [each.pk for each in self.joins],
            "replaces": [each.pk for each in self.replaces],
            "lapsed": [each.pk for each in self.lapsed],
            "feedback_by_one": self.feedback_by_one,
        }
        if self.count and self.count.needed:
            found["approvals"] = {"by": self.count.names, "needed": self.count.needed}
        return {name: fact for name, fact in found.items() if fact}


def evaluate_answer(
    locked: ItemContext,
    question: Question,
    answers: Sequence[Answer],
    reason: str,
    gives_same_value: Callable[[Sequence[Answer]], bool],
) -> ApprovalResult:
    actor, item, approvals = locked.actor, locked.item, locked.approvals
    require_thread_lock(item.thread_id)
    share_policies(item.inbox_id)
    as_seen = locked.requirements(approvals.answers, question)
    earlier = approvals.approvers()
    person = approver(actor, item) if as_seen.people else None
    count = as_seen.count(earlier)
    if person and count.current and person.name in count.names:
        raise Conflict(count.obstacle(person))
    refuses = verdict_of(question, answers) == Verdict.REFUSED
    edits = any(answer.args or isinstance(answer.value, dict) for answer in answers)
    unchanged = refuses or not (edits or approvals.decisions)
    requirements = as_seen if unchanged else locked.requirements(answers, question)
    if actor.via == VIA_SLACK and not (as_seen.slack and requirements.slack):
        raise Forbidden(NOT_IN_SLACK)
    if requirements.reason and actor.via != VIA_POLICY:
        _require_reason(question, answers, reason)
    if refuses:
        return ApprovalResult(requirements=requirements)
    if person and as_seen.feedback_by_one and redrafts.is_only_feedback(question, answers):
        return ApprovalResult(requirements=as_seen, feedback_by_one=True)
    if person and (obstacle := count.obstacle(person)):
        raise Forbidden(f"{obstacle} You can still refuse it.")
    agrees = bool(approvals.decisions) and gives_same_value(approvals.answers)
    joins = approvals.decisions if agrees else []
    count = requirements.count(earlier if agrees else [])
    if requirements.people:
        person = person or approver(actor, item)
        if person is None:
            raise Forbidden(NEEDS_A_PERSON)
        if count.bars(person.name):
            raise Forbidden(count.obstacle(person))
        count.add(person)
    replaces = [each for each in approvals.collected if each not in joins]
    lapsed = [each for each in replaces if each not in approvals.decisions]
    return ApprovalResult(
        count.current is None, joins, replaces, requirements, count, lapsed=lapsed
    )


def require_still_enough(item: Item, decision: Decision) -> None:
    """Before it is sent again: the policies and the approvers' rights may have changed since."""
    if decision.action != Decision.Action.ANSWER or decision.item_verdict == Verdict.REFUSED:
        return
    answers = parse_answers(decision.content.read()["answers"])
    requirements = requirements_for(item, answers)
    by_one = requirements.feedback_by_one and approvers_of(item, [decision])
    if by_one and redrafts.is_only_feedback(shown_question(item), answers):
        return
    given = [*decision.completes.order_by("pk"), decision]
    if requirements.people and requirements.count(approvers_of(item, given)).current:
        raise Conflict(
            "Its approvals no longer meet this inbox's policies, so it was not sent again. "
            "Reopen it to collect new approvals."
        )


def require_no_approvals_awaited(deployment: str, thread_key: str) -> None:
    """A run that is started by hand could carry a thread past a question, or write its answer."""
    asking = Item.objects.filter(
        thread__deployment=deployment, thread__key=thread_key, status__in=UNFINISHED
    )
    if any(requirements_for(item, Approvals.of(item).answers).people for item in asking):
        raise Conflict(
            "A policy requires approvals for a question of this thread, and a new run could bypass "
            "them. Answer the question or end the thread first."
        )


def require_reason_to_end(items: Sequence[Item], reason: str) -> None:
    """Ending a thread refuses all that it asks."""
    if not reason and needs_reason(items):
        raise InvalidAnswer(Problem(NEEDS_REASON, field="reason"))


def needs_reason(items: Sequence[Item]) -> bool:
    return any(requirements_for(item, Approvals.of(item).answers).reason for item in items)


def _require_reason(question: Question, answers: Sequence[Answer], reason: str) -> None:
    problems = [
        Problem(NEEDS_REASON, index, "text" if choice.asks == Asks.OPTIONAL_TEXT else "reason")
        for index, (part, answer) in enumerate(zip(question.parts, answers, strict=True))
        if (choice := part.choice(answer.choice)) and choice.tone == Tone.NO
        if not (reason or (answer.text or "").strip())
    ]
    if problems:
        raise InvalidAnswer(*problems)
