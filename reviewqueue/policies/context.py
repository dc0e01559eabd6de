"""What a request needs to know of one item. It is loaded once, and passed on."""

from collections.abc import Sequence
from typing import Self

from django.utils.functional import cached_property

from reviewqueue.core.access import Actor, ItemAccess
from reviewqueue.items import remasking
from reviewqueue.items.content import QuestionParser
from reviewqueue.models import Policy
from reviewqueue.policies import updating
from reviewqueue.policies.approvals import Approvals
from reviewqueue.policies.queries import policies_of
from reviewqueue.policies.requirements import Requirements, requirements_under
from reviewqueue.questions.model import Answer, Question, Reading


class ItemContext(ItemAccess):
    """Each part is read when it is first needed. The one that `locked` gives reads them again."""

    @classmethod
    def load(cls, actor: Actor, item_id: int, *, whole: bool = True) -> Self:
        context = super().load(actor, item_id, whole=whole)
        if context.has.backlog:
            updating.update(item_id)
            context = super().load(actor, item_id, whole=whole)
        remasking.bring_up_to_date(context.item)
        return context

    # Django's, since Python 3.11's own would make every request wait for the others' reads.
    @cached_property
    def approvals(self) -> Approvals:
        return Approvals.of(self.item) if self.has.decisions else Approvals(self.item, [])

    @cached_property
    def parser(self) -> QuestionParser:
        inbox = self.item.inbox
        if self.has.rules:
            return QuestionParser.of(inbox.pk)
        return QuestionParser.from_stored(inbox.send_strings, inbox.masking, inbox.action_views)

    @cached_property
    def reading(self) -> Reading:
        """With the real values, under the inbox's present rules."""
        return self.parser.read(self.item.content.asked())

    @cached_property
    def policies(self) -> list[Policy]:
        return policies_of(self.item.inbox_id) if self.has.policies else []

    def requirements(
        self, answers: Sequence[Answer], question: Question | None = None
    ) -> Requirements:
        if not self.policies:
            return Requirements()
        question = question or self.reading.question
        return requirements_under(self.policies, self.item, question, answers)
