"""What an item's pane says of its policies: whose approval it waits for, and what is proposed."""

from reviewqueue.core.access import Actor
from reviewqueue.models import Item, Oversight
from reviewqueue.policies import enforce as oversight
from reviewqueue.policies import staffing as shortfalls
from reviewqueue.policies.approvals import Standing
from reviewqueue.policies.requirements import Demands, demands_on

_TRIED = Oversight.Automatic.DONE


class PolicyPane:
    def __init__(self, actor: Actor, standing: Standing) -> None:
        item, self.standing = standing.item, standing
        is_open = item.status == Item.Status.OPEN
        self.demands = demands_on(item, standing.answers) if is_open else Demands()
        self.count = self.demands.count(standing.approvers())
        self.obstacle = standing.obstacle(actor, self.count)
        short = self.count.shortfall()
        self.shortfall = shortfalls.said(short, "can still approve it") if short else ""
        self.own = standing.by(actor)
        self.has_approved = bool(self.count.current and actor.name in self.count.names)
        self.proposal = None if standing.is_plain else standing.decisions[0]
        row = oversight.row_of(item) if self.demands.applied else None
        self.oversight = row
        self.left_because = _left_because(item) if row and row.automatic == _TRIED else ""
        demanding = [each for each in self.demands.applied if each.terms.demands_people]
        self.names = [each.policy.name for each in demanding]
        self.doubts = [each for each in demanding if each.match.doubt]


def _left_because(item: Item) -> str:
    event = item.events.filter(kind="policy.left_to_people").order_by("pk").last()
    return event.content.read().get("cause", "") if event and event.content else ""
