"""A policy in a plain sentence."""

from collections.abc import Iterator

from reviewqueue.policies import conditions
from reviewqueue.policies.definition import Automatic, Deadline, SetAnswer, Terms
from reviewqueue.policies.durations import said


def sentence(terms: Terms) -> str:
    return f"{_scope(terms)}: {'; '.join(_effects(terms))}."


def _scope(terms: Terms) -> str:
    rows, rest = conditions.read(terms.when)
    tests = [row.said() for row in rows]
    if rest:
        tests.append(f"“{' '.join(rest.split())}” holds")
    subject = f"For {' or '.join(terms.actions) or 'every action'}"
    return f"{subject}, when {' and '.join(tests)}" if tests else subject


def _effects(terms: Terms) -> Iterator[str]:
    if terms.automatic:
        yield _automatic(terms.automatic)
    if terms.stages:
        steps = (
            f"{stage.approvals} from {stage.group or 'any reviewer'}" for stage in terms.stages
        )
        yield f"needs approvals in order, {', then '.join(steps)}"
    if terms.approvals > sum(stage.approvals for stage in terms.stages):
        people = f"{terms.approvals} different people" if terms.approvals > 1 else "a person"
        yield f"needs approval by {people}{' in all' if terms.stages else ''}"
    if terms.bar_starter:
        yield "whoever started the run cannot approve"
    if terms.require_reason:
        yield "a refusal needs a reason"
    if assignees := " and ".join(filter(None, (terms.assign_to, terms.assign_to_group))):
        yield f"assigned to {assignees}"
    if terms.priority is not None:
        yield f"priority {terms.priority}"
    if terms.deadline:
        yield _deadline(terms.deadline)


def _automatic(automatic: Automatic) -> str:
    decided = f"{_answered(automatic.answer)} automatically"
    if automatic.dry_run:
        return f"would be {decided}, but this is a dry run, so people still decide"
    if automatic.spot_check:
        return f"{decided}, with {automatic.spot_check * 100:g}% held back for a person"
    return decided


def _deadline(deadline: Deadline) -> str:
    steps = [f"due in {said(deadline.after)}"]
    if deadline.escalate_to:
        steps.append(f"escalated to {deadline.escalate_to}")
    if deadline.default:
        later = f" {said(deadline.default_after)} later" if deadline.default_after else ""
        steps.append(f"{_answered(deadline.default)} by default{later}")
    return ", then ".join(steps)


def _answered(answer: SetAnswer) -> str:
    if answer.choice:
        return f"answered with “{answer.choice}”"
    return "approved" if answer.verdict == "approve" else "refused"
