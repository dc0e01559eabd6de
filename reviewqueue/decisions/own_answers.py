"""What one person saw and did, apart from the edits of those who approved before them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reviewqueue.items import quick_answers
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Decision
from reviewqueue.policies import proposals
from reviewqueue.policies.verdicts import verdict_of
from reviewqueue.questions.model import Answer, Asks, Part, Question


@dataclass(frozen=True)
class OwnAnswers:
    shown: Question  # With any earlier edit laid over it.
    pressed: Sequence[Answer]  # Their arguments are only those that this person changed.

    @classmethod
    def of(
        cls, asked: Question, proposed: Sequence[Answer], given: Sequence[Answer]
    ) -> "OwnAnswers":
        """All with real values. `given` are valid answers to the question as it was shown."""
        shown = proposals.laid_over(asked, proposed)
        pairs = zip(shown.parts, given, strict=True)
        return cls(shown, [replace(each, args=_changes(part, each)) for part, each in pairs])

    @property
    def words(self) -> dict[str, object]:
        return {
            "shown": [part.args for part in self.shown.parts],
            "choices": [each.choice for each in self.pressed],
            "changes": [each.args or {} for each in self.pressed],
        }

    @property
    def meant(self) -> list[Answer]:
        """Sending a colleague's edit again, with nothing changed, is approving what was shown."""
        return [
            Answer(approval.id)
            if (approval := quick_answers.approval(part)) and _repeats_an_edit(part, answer)
            else answer
            for part, answer in zip(self.shown.parts, self.pressed, strict=True)
        ]


def _repeats_an_edit(part: Part, pressed: Answer) -> bool:
    choice = part.choice(pressed.choice)
    return bool(choice and choice.asks == Asks.ARGS and not pressed.args)


def part_verdicts(question: Question, answers: Sequence[Answer]) -> list[Decision.Verdict]:
    pairs = zip(question.parts, answers, strict=True)
    return [verdict_of(replace(question, parts=(part,)), [answer]) for part, answer in pairs]


def _changes(part: Part, answer: Answer) -> JsonObject | None:
    return proposals.changed_args(part, answer.args or {}) or None
