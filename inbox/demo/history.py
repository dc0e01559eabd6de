"""Some weeks of made-up history, for the charts. Its inbox, items and accounts all say "example".

It is played through the real policies, decisions and record, against a clock that is set back.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from unittest.mock import patch

from django.utils import timezone

from inbox.accounts import users
from reviewqueue.core.access import OPERATOR, Actor, Role
from reviewqueue.core.locks import insert_thread, lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions import timers
from reviewqueue.decisions.bulk import IN_BULK
from reviewqueue.decisions.decide import decide_on
from reviewqueue.decisions.recording import Timing
from reviewqueue.delivery import outcomes
from reviewqueue.inboxes import actions, members
from reviewqueue.items.content import QuestionParser
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Delivery, Inbox, Item, Thread
from reviewqueue.policies import actions as policy_actions
from reviewqueue.policies.context import ItemContext
from reviewqueue.questions.model import Answer, RawQuestion
from reviewqueue.sources.base import PendingInterrupt, Snapshot
from reviewqueue.sources.kinds import PUSH
from reviewqueue.sync import mirror

SLUG, NAME = "example-history", "Example history"
DAYS = 28
REVIEWERS = {"example-day-shift": 5, "example-late-shift": 3, "example-supervisor": 1}
HURRIED = "example-late-shift"  # Reads little, and confirms each day's deliveries in bulk.
POLICIES: tuple[JsonObject, ...] = (
    {"name": "Example: answer within a day", "deadline": {"after": "1d"}},
    {
        "name": "Example: tag tickets",
        "actions": ["tag_ticket"],
        "automatic": {"verdict": "approve", "spot_check": 0.2},
    },
    {
        "name": "Example: small credits",
        "actions": ["issue_credit"],
        "when": "double(args.amount) < 200",
        "automatic": {"verdict": "approve", "dry_run": True},
    },
)


@dataclass(frozen=True)
class Action:
    name: str
    frequency: int
    verdicts: tuple[int, int, int]  # How often it is accepted, edited and refused.
    argument: str
    highest: int


ACTIONS = (
    Action("confirm_delivery", 3, (1, 0, 0), "parcels", 12),
    Action("issue_credit", 5, (15, 3, 2), "amount", 400),
    Action("reorder_stock", 4, (5, 4, 1), "units", 900),
    Action("cancel_order", 2, (5, 1, 4), "lines", 9),
    Action("tag_ticket", 3, (19, 1, 0), "severity", 4),
)


@dataclass(frozen=True)
class Case:
    order: str
    asked_at: datetime
    answered_at: datetime
    payload: JsonObject
    reviewer: str
    answer: Answer
    timing: Timing


def make(days: int = DAYS) -> Inbox:
    """Nothing else in this process may use Django meanwhile, since the clock is shared."""
    end = timezone.now()
    now = start = end.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=days)
    cases = list(_cases(start, end))
    steps = [(case.asked_at, case) for case in cases] + [(case.answered_at, case) for case in cases]
    with patch.object(timezone, "now", lambda: now):
        inbox, reviewers = _set_up()
        parser, items = QuestionParser.of(inbox.pk), dict[str, Item]()
        for at, case in sorted(steps, key=lambda step: step[0]):
            now, item = at, items.get(case.order)
            if item is None:
                items[case.order] = _ask(inbox, parser, case)
            timers.fire_due()
            if item:
                _answer(item, reviewers[case.reviewer], case)
            for delivery in Delivery.objects.filter(due_at__isnull=False, item__inbox=inbox):
                with write_transaction():
                    lock_thread(delivery.thread_id)
                    outcomes.settle(delivery, Delivery.State.DELIVERED)
    return inbox


def _set_up() -> tuple[Inbox, dict[str, Actor]]:
    inbox = actions.add(OPERATOR, SLUG, actions.Settings(name=NAME), PUSH.name)
    reviewers = {}
    for name in REVIEWERS:
        reviewers[name] = Actor.of(users.add(OPERATOR, name, Role.REVIEWER), "browser")
        members.add(OPERATOR, inbox, name)
    for policy in POLICIES:
        policy_actions.save(OPERATOR, inbox, policy)
    return inbox, reviewers


def _cases(start: datetime, end: datetime) -> Iterator[Case]:
    """All are answered by the end, since no agent waits for them."""
    chance = random.Random(1)
    for day in range((end - start).days + 1):
        for number in range(chance.randint(2, 3)):
            asked_at = start + timedelta(days=day, hours=chance.uniform(7, 22))
            answered_at = asked_at + timedelta(hours=min(chance.lognormvariate(2.1, 1), 60))
            if answered_at < end:
                [action] = chance.choices(ACTIONS, [each.frequency for each in ACTIONS])
                yield _case(chance, action, 10 * day + number, asked_at, answered_at)
        # With these, one action has enough clean decisions for Insights to suggest a policy.
        if (evening := start + timedelta(days=day, hours=21)) < end:
            for number in (8, 9):
                asked_at = evening - timedelta(hours=chance.uniform(1, 12))
                case = _case(chance, ACTIONS[0], 10 * day + number, asked_at, evening)
                yield replace(case, reviewer=HURRIED, timing=IN_BULK)


def _case(
    chance: random.Random, action: Action, number: int, asked_at: datetime, answered_at: datetime
) -> Case:
    order = f"EX-{1000 + number}"
    value = chance.randint(2, action.highest)
    answers = (Answer("accept"), Answer("edit", {action.argument: value // 2}), Answer("ignore"))
    payload: JsonObject = {
        "action_request": {"action": action.name, "args": {"order": order, action.argument: value}},
        "config": {f"allow_{word}": True for word in ("accept", "edit", "respond", "ignore")},
        "description": f"## Example: {action.name.replace('_', ' ')}, order {order}\n\n"
        "Made-up data for the charts. No agent asked this.",
    }
    [reviewer] = chance.choices(list(REVIEWERS), list(REVIEWERS.values()))
    [answer] = chance.choices(answers, action.verdicts)
    seconds = chance.lognormvariate(1 if reviewer == HURRIED else 3.5, 0.5)
    return Case(order, asked_at, answered_at, payload, reviewer, answer, Timing(round(seconds, 1)))


@write_transaction()
def _ask(inbox: Inbox, parser: QuestionParser, case: Case) -> Item:
    thread = insert_thread(Thread(inbox=inbox, deployment=inbox.deployment, key=case.order))
    pending = PendingInterrupt(case.order, RawQuestion([case.payload]), case.order, "")
    snapshot = Snapshot(thread.key, (), busy=False, checkpoint_id="", pending=(pending,))
    mirror.add(thread, snapshot, pending, parser.prepare(pending.asked, thread.key))
    return thread.items.get()


def _answer(item: Item, reviewer: Actor, case: Case) -> None:
    item.refresh_from_db(fields=["status"])
    if item.status == Item.Status.OPEN:  # Unless a policy has decided it.
        decide_on(ItemContext.load(reviewer, item.pk), [case.answer], None, timing=case.timing)
