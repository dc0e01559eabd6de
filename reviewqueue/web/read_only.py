"""A question laid out to be read, where it is not answered."""

import json
from collections.abc import Sequence

from django.utils.safestring import mark_safe

from reviewqueue.actions.headlines import own_description
from reviewqueue.models import Item
from reviewqueue.questions.model import Question
from reviewqueue.web.arguments import Arguments


class ReadOnly:
    def __init__(
        self, question: Question, descriptions: Sequence[str], arguments: Sequence[Arguments]
    ) -> None:
        """The descriptions are HTML, as `items.content.descriptions` gives them."""
        self.description, *of_parts = map(mark_safe, descriptions)
        self.parts = [
            (part, html if own_description(part) else "", shown)
            for part, html, shown in zip(question.parts, of_parts, arguments, strict=True)
        ]

    @classmethod
    def as_stored(cls, item: Item, question: Question) -> "ReadOnly":
        arguments = Arguments.of(item, question, question)
        return cls(question, json.loads(item.content.rendered), arguments)
