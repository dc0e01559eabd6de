"""Which of an inbox's recent items a rule would match, and which of its node's it would not."""

from dataclasses import dataclass, field
from itertools import takewhile

from django.db.models.functions import Length

from reviewqueue import models
from reviewqueue.items.content import QuestionParser
from reviewqueue.models import Item
from reviewqueue.policies.preview import LARGEST_PAYLOAD, RECENT_ITEMS, Hit, while_quick
from reviewqueue.questions.form import see
from reviewqueue.questions.model import Kind, RawQuestion
from reviewqueue.questions.rules import InvalidRule, Rule, try_rule
from reviewqueue.questions.rules.dialect import takes


@dataclass
class Matches:
    tried: int = 0
    too_large: int = 0
    matched: list[Hit] = field(default_factory=list)
    passed_over: list[Hit] = field(default_factory=list)  # From the node of the item taught.


def recent_matches(taught: Item, rule: Rule, replacing: models.Rule | None) -> Matches:
    """It matches on real values, and gives back only masked words."""
    items = Item.objects.filter(inbox=taught.inbox_id, erased_at=None).order_by("-pk")
    sizes = items.values_list("pk", Length("content__payload"))[:RECENT_ITEMS]
    small = [pk for pk, size in sizes if size <= LARGEST_PAYLOAD]
    stored = QuestionParser.of(taught.inbox_id).rules
    earlier = list(takewhile(lambda each: not replacing or each.name != replacing.name, stored))
    found = Matches()
    for item in while_quick(items.filter(pk__in=small).select_related("content")):
        found.tried += 1
        asked = item.content.asked()
        if asked.kind != Kind.INTERRUPT:
            continue
        if takes(rule, see(asked)):
            found.matched.append(Hit(item, _why_not_read(rule, earlier, asked)))
        elif asked.node == taught.content.node:
            found.passed_over.append(Hit(item))
    found.too_large = len(sizes) - found.tried
    return found


def _why_not_read(rule: Rule, earlier: list[Rule], asked: RawQuestion) -> str:
    seen = see(asked)
    if first := next((each for each in earlier if takes(each, seen)), None):
        return f"The rule “{first.name}” comes first, so it still applies to this item."
    try:
        try_rule(rule, asked)
    except InvalidRule:
        # Its own message could quote a real value.
        return "The rule fails on this item, so the item would have no buttons."
    return ""
