"""What an item's pane says of its policies: whose approval it waits for, and what is proposed."""

from reviewqueue.items import redrafts
from reviewqueue.models import Item, Oversight
from reviewqueue.policies import enforce, staffing
from reviewqueue.policies.context import ItemContext
from reviewqueue.policies.requirements import Requirements

_TRIED = Oversight.Automatic.DONE


class PolicyPane:
    def __init__(self, context: ItemContext) -> None:
        actor, item, approvals = context.actor, context.item, context.approvals
        self.approvals = approvals
        is_open = item.status == Item.Status.OPEN
        self.requirements = context.requirements(approvals.answers) if is_open else Requirements()
        self.count = self.requirements.count(approvals.approvers())
        self.obstacle = approvals.obstacle(actor, self.count)
        # The choice that one person may send, in or out of turn. Blank if there is none.
        self.feedback = ""
        if self.requirements.feedback_by_one:
            self.feedback = redrafts.feedback_choice(context.reading.question)
        short = self.count.shortfall()
        self.shortfall = staffing.said(short, "can still approve it") if short else ""
        self.own = approvals.by(actor)
        self.has_approved = bool(self.count.current and actor.name in self.count.names)
        self.proposal = None if approvals.is_plain else approvals.decisions[0]
        row = enforce.row_of(item) if self.requirements.applied else None
        self.oversight = row
        self.left_because = _left_because(item) if row and row.automatic == _TRIED else ""
        demanding = [each for each in self.requirements.applied if each.definition.requires_people]
        self.names = [each.policy.name for each in demanding]
        self.doubts = [each for each in demanding if each.match.doubt]


def _left_because(item: Item) -> str:
    event = item.events.filter(kind="policy.left_to_people").order_by("pk").last()
    return event.content.read().get("cause", "") if event and event.content else ""
