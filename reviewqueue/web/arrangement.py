"""Where a question's descriptions go, so that none pushes its arguments out of sight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from django.utils.safestring import mark_safe

from reviewqueue.actions.headlines import PartHeadline, own_description, part_headlines
from reviewqueue.actions.settings import ActionSetting
from reviewqueue.items.headlines import below_title
from reviewqueue.lib.jsontext import Json
from reviewqueue.questions.model import Part, Question

LINE_LENGTH = 80
LEAD_LINES = 4  # A longer description goes below the arguments.
SCREEN_LINES = 12  # Below more arguments than these, a description may go unnoticed.


@dataclass(frozen=True)
class PlacedPart:
    part: Part
    index: int
    headlines: Callable[[], list[PartHeadline]]  # Of all the parts. Many pages need none.
    above: str
    below: str

    @property
    def headline(self) -> PartHeadline:
        return self.headlines()[self.index]

    @property
    def is_long(self) -> bool:
        return _lines(self.part.args) > SCREEN_LINES


class Arrangement:
    def __init__(
        self, question: Question, descriptions: Sequence[str], settings: Sequence[ActionSetting]
    ) -> None:
        """The descriptions are HTML, as `items.content.descriptions` gives them."""
        own, *of_parts = descriptions
        has_arguments = any(part.args for part in question.parts)
        self.above, self.below = _placed(below_title(question), own, has_arguments)
        self.parts = []
        headlines = cache(lambda: list(part_headlines(question, settings)))
        for index, (part, html) in enumerate(zip(question.parts, of_parts, strict=True)):
            above, below = _placed(own_description(part), html, bool(part.args))
            if len(question.parts) == 1:  # Before the fields, for which it may be the question.
                below, self.below = self.below + below, ""
            self.parts.append(PlacedPart(part, index, headlines, above, below))

    def held_by(self, headline: str) -> bool:
        """Whether that line, at the head of an item with one part, quotes all its arguments."""
        if len(self.parts) != 1 or self.parts[0].is_long:
            return False
        return self.parts[0].headline == PartHeadline(headline, holds_all=True)

    @property
    def has_distant_description(self) -> bool:
        only = self.parts[0] if len(self.parts) == 1 else None
        return bool(self.below or (only and only.below and only.is_long))


def _placed(text: str, html: str, has_arguments: bool) -> tuple[str, str]:
    shown = mark_safe(html if text else "")
    is_long = _lines(text) > LEAD_LINES or "<img" in html
    return (mark_safe(""), shown) if has_arguments and is_long else (shown, mark_safe(""))


def _lines(value: Json) -> float:
    """Roughly how many it takes on screen. It stops counting soon after a screenful."""
    if isinstance(value, str):
        lines = value[: 2 * SCREEN_LINES * LINE_LENGTH].splitlines()
        return sum(1 + len(line) // LINE_LENGTH if line else 0.5 for line in lines)
    if not isinstance(value, dict | list):
        return 1
    total = 0.0
    for each in value.values() if isinstance(value, dict) else value:
        if (total := total + max(1, _lines(each))) > SCREEN_LINES:
            break
    return total
