"""What an item's templates warn of. An ordinary item costs them no query."""

from dataclasses import dataclass

from reviewqueue.core.masks import masks_of
from reviewqueue.items import quick_answers, warnings
from reviewqueue.items.content import shown_question
from reviewqueue.models import Item


@dataclass(frozen=True)
class OpenCalls:
    names: list[str]
    refusals: list[tuple[Item, str]]  # Where a call can be refused, with the button's label.


def warning_list(item: Item) -> list[str]:
    return (
        []
        if item.content.warnings.real() == "[]" and not item.repeat_of
        else warnings.warnings_of(item, masks_of(item))
    )


def open_calls(item: Item, others: list[Item]) -> OpenCalls:
    """The tool calls that ending the thread leaves open, whichever question is about them."""
    waiting = [item, *others]
    names = [name for each in waiting for name in warnings.open_tool_calls(each, masks_of(each))]
    refusals = {
        each: choice.label
        for each in waiting
        if names and each.status == Item.Status.OPEN
        for part in shown_question(each).parts
        if part.name in names and (choice := quick_answers.refusal(part))
    }
    return OpenCalls(list(dict.fromkeys(names)), list(refusals.items()))
