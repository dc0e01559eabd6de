"""What is particular to a question and to each of its parts, in one line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from reviewqueue.actions.binding import MAX_HEADLINE, BoundView, views_for
from reviewqueue.actions.settings import ActionSetting
from reviewqueue.actions.telling import SEPARATOR, plain_headline, shortened
from reviewqueue.questions import wording
from reviewqueue.questions.model import Part, Question

# What LangChain's middleware says of every call for which nobody wrote a description.
STOCK_DESCRIPTION = "Tool execution requires approval"
MOST_PARTS_NAMED = 12

# Their titles only name the tools.
_TOOL_CALLS = ("middleware", "per_call", "human_interrupt")


@dataclass(frozen=True)
class PartHeadline:
    text: str
    holds_all: bool  # It shows every argument in full.


def item_headline(question: Question, settings: Sequence[ActionSetting]) -> str:
    """The question must be masked. A title that an agent or a rule wrote is used as it is."""
    parts = question.parts
    if len(parts) == 1:
        return next(part_headlines(question, settings)).text
    if not (parts and _names_only_actions(question)):
        return question.title
    named = (each.text for each in islice(part_headlines(question, settings), MOST_PARTS_NAMED))
    return shortened(f"{len(parts)} actions: {'; '.join(named)}", MAX_HEADLINE)


def part_headlines(question: Question, settings: Sequence[ActionSetting]) -> Iterator[PartHeadline]:
    for part, bound in zip(question.parts, views_for(question.parts, settings), strict=True):
        yield _part_headline(question, part, bound, settings)


def _part_headline(
    question: Question, part: Part, bound: BoundView | None, settings: Sequence[ActionSetting]
) -> PartHeadline:
    own = next((each for each in settings if each.action == part.name), None)
    if written := own and own.filled_in(part.args):
        text, holds_all = written
    elif not _names_only_actions(question):
        asked = wording.headline(part.description) or part.name
        text, holds_all = question.title if len(question.parts) == 1 else asked, not part.args
    elif bound:
        text, holds_all = bound.headline, bound.headline_holds_all
    else:
        text, holds_all = plain_headline(part.name, part.args)
    line = shortened(text, MAX_HEADLINE)
    return PartHeadline(line or question.title, holds_all and line == text)


def own_description(part: Part) -> str:
    return "" if part.description == STOCK_DESCRIPTION else part.description


def beyond(summary: str, headline: str) -> str:
    """The summary, less what the headline above it says."""
    pieces = summary.split(SEPARATOR)
    return SEPARATOR.join(each for each in pieces if not _is_in(each, headline))


def _is_in(piece: str, headline: str) -> bool:
    words = f" {headline} ".replace(": ", " ").replace("; ", " ")
    return f" {piece} ".replace(": ", " ").replace("; ", " ") in words


def _names_only_actions(question: Question) -> bool:
    parts = question.parts
    return question.dialect in _TOOL_CALLS or (len(parts) == 1 and question.title == parts[0].name)
