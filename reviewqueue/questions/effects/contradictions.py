"""Says when an effect goes against the decision."""

from reviewqueue.questions.effects.model import (
    Effect,
    Outcome,
    decided_args,
    is_approval,
    is_refusal,
    is_response,
)
from reviewqueue.questions.model import Answer, Missing, Part
from reviewqueue.questions.wording import one_line


def contradiction(part: Part, answer: Answer, effect: Effect | None) -> str:
    """A sentence, or "". It names the tool and its arguments, but quotes no value."""
    if effect is None:
        return ""
    tool = f"“{one_line(part.name, 60)}”" if part.name else "The action"
    if effect.outcome is Outcome.NOT_RUN:
        dropped = is_approval(part, answer)
        return f"{tool} was approved, but the agent did not run it." if dropped else ""
    failed = " It ended in an error." if effect.outcome is Outcome.ERRORED else ""
    if is_refusal(part, answer):
        decided = "was answered in place of running" if is_response(answer) else "was refused"
        return f"{tool} {decided}, but the agent ran it.{failed}"
    if effect.args is None or not is_approval(part, answer):
        return ""
    ran, approved = effect.args, decided_args(part, answer)
    # With ==, since JavaScript turns 1.0 into 1.
    differing = [
        name
        for name in approved | ran
        if ran.get(name, Missing.VALUE) != approved.get(name, Missing.VALUE)
    ]
    if not differing:
        return ""
    names = one_line(", ".join(differing), 120)
    if ran == part.args:
        return f"{tool} ran as first asked, without the edit to {names}.{failed}"
    return f"{tool} ran with other arguments than were approved: {names}.{failed}"
