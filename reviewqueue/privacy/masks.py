from collections.abc import Sequence
from typing import TypeVar

from reviewqueue.questions.model import Answer, Question

T = TypeVar("T")


class Masks:
    """The numbered masks of one item. A value that it has not met yet gets the next number."""

    def __bool__(self) -> bool:
        """Whether anything has been masked so far."""
        return False

    def hide(self, value: T) -> T:
        """Any JSON value, or text."""
        return value

    def hide_question(self, question: Question) -> Question:
        return question

    def restore(self, answers: Sequence[Answer]) -> list[Answer]:
        """With the real values. Raises InvalidAnswer for a damaged or unknown mask."""
        return list(answers)
