"""A policy in a plain sentence."""

from collections.abc import Iterator

from reviewqueue.policies import conditions, durations
from reviewqueue.policies.definition import Automatic, Deadline, PolicyDefinition, SetAnswer


def sentence(definition: PolicyDefinition) -> str:
    return f"{_scope(definition)}: {'; '.join(_effects(definition))}."


def _scope(definition: PolicyDefinition) -> str:
    rows, rest = conditions.read(definition.when)
    tests = [row.said() for row in rows]
    if rest:
        tests.append(f"“{' '.join(rest.split())}” holds")
    subject = f"For {' or '.join(definition.actions) or 'every action'}"
    return f"{subject}, when {' and '.join(tests)}" if tests else subject


def _effects(definition: PolicyDefinition) -> Iterator[str]:
    if definition.automatic:
        yield _automatic(definition.automatic)
    if definition.stages:
        steps = (
            f"{stage.approvals} from {stage.group or 'any reviewer'}" for stage in definition.stages
        )
        yield f"needs approvals in order, {', then '.join(steps)}"
    if definition.approvals > sum(stage.approvals for stage in definition.stages):
        people = (
            f"{definition.approvals} different people" if definition.approvals > 1 else "a person"
        )
        yield f"needs approval by {people}{' in all' if definition.stages else ''}"
    if definition.bar_starter:
        yield "whoever started the run cannot approve"
    if definition.require_reason:
        yield "a refusal needs a reason"
    if definition.feedback_by_one:
        yield "one person can ask for a redraft"
    if not definition.slack:
        yield "it cannot be decided in Slack"
    if assignees := " and ".join(filter(None, (definition.assign_to, definition.assign_to_group))):
        yield f"assigned to {assignees}"
    if definition.priority is not None:
        yield f"priority {definition.priority}"
    if definition.deadline:
        yield _deadline(definition.deadline)


def _automatic(automatic: Automatic) -> str:
    decided = f"{answered(automatic.answer)} automatically"
    if automatic.dry_run:
        return f"would be {decided}, but this is a dry run, so people still decide"
    if automatic.spot_check:
        return f"{decided}, with {automatic.spot_check * 100:g}% held back for a person"
    return decided


def _deadline(deadline: Deadline) -> str:
    said = durations.said_as_working_time if deadline.working_hours else durations.said
    steps = [f"due in {said(deadline.after)}"]
    if deadline.escalate_to:
        steps.append(f"escalated to {deadline.escalate_to}")
    if deadline.default:
        later = f" {said(deadline.default_after)} later" if deadline.default_after else ""
        steps.append(f"{answered(deadline.default)} by default{later}")
    return ", then ".join(steps)


def answered(answer: SetAnswer) -> str:
    if answer.choice:
        return f"answered with “{answer.choice}”"
    return "approved" if answer.verdict == "approve" else "refused"
