"""Which of an inbox's recent items a policy would match."""

from dataclasses import dataclass, field

from django.db.models import Count
from django.db.models.functions import Length

from reviewqueue.core.masks import masks_of
from reviewqueue.items.content import QuestionParser, shown_question
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Inbox, Item, NamedAction
from reviewqueue.policies import automatic
from reviewqueue.policies.definition import PolicyDefinition
from reviewqueue.policies.matching import Match, match
from reviewqueue.questions.model import Question

RECENT_ITEMS = 50
LARGEST_PAYLOAD = 256 * 1024  # The preview is made again as the admin types.
MOST_SUGGESTIONS = 30


@dataclass(frozen=True)
class Hit:
    item: Item
    note: str = ""


@dataclass
class Preview:
    tried: int = 0
    too_large: int = 0
    matched: list[Hit] = field(default_factory=list)
    doubtful: list[Hit] = field(default_factory=list)  # Only since the condition failed.
    arguments: set[str] = field(default_factory=set)  # What a condition could compare.

    @property
    def suggested_arguments(self) -> list[str]:
        return sorted(self.arguments)[: 3 * MOST_SUGGESTIONS]


def preview(inbox: Inbox, definition: PolicyDefinition) -> Preview:
    """It matches on real values, and gives back only masked words."""
    latest = list(inbox.items.order_by("-pk").values_list("pk", flat=True)[:RECENT_ITEMS])
    recent = Item.objects.filter(pk__in=latest, erased_at=None)
    small = recent.alias(size=Length("content__payload")).filter(size__lte=LARGEST_PAYLOAD)
    parser, found = QuestionParser.of(inbox.pk), Preview()
    for item in small.select_related("inbox", "content").order_by("-pk"):
        asked = item.content.asked()
        question = parser.read(asked).question
        result = match(definition, asked, question)
        if result.parts:
            found.matched.append(Hit(item, _why_left_to_people(definition, item, question, result)))
        elif result.doubt:
            found.doubtful.append(Hit(item, masks_of(item).cover(result.doubt)))
        found.tried += 1
        for part in shown_question(item).parts:
            if not definition.actions or part.name in definition.actions:
                found.arguments.update(_paths(part.args))
    found.too_large = recent.count() - found.tried
    return found


def common_actions(inbox: Inbox) -> list[str]:
    latest = inbox.items.order_by("-pk").values("pk")[:1000]
    counted = NamedAction.objects.filter(item__in=latest).values("name").annotate(count=Count("*"))
    names = counted.order_by("-count", "name").values_list("name", flat=True)[:MOST_SUGGESTIONS]
    # A name that was cut short to be stored would match nothing.
    return [name for name in names if name.isprintable() and not name.endswith("…")]


def _why_left_to_people(
    definition: PolicyDefinition, item: Item, question: Question, result: Match
) -> str:
    if definition.automatic is None:
        return ""
    cause = automatic.why_not(item)
    if not (cause or result.covers_all):
        cause = "Only some of its parts match."
    if not (cause or automatic.spelled_out(question, definition.automatic.answer)):
        cause = "It does not offer the policy's answer."
    return cause and f"Left to people. {cause}"


def _paths(args: JsonObject, depth: int = 3) -> list[str]:
    paths = []
    for key, value in list(args.items())[:MOST_SUGGESTIONS]:
        if "." in key or not key.isprintable() or len(key) > 100:
            continue
        if isinstance(value, dict) and depth > 1:
            paths += [f"{key}.{path}" for path in _paths(value, depth - 1)]
        elif not isinstance(value, dict | list):
            paths.append(key)
    return paths
