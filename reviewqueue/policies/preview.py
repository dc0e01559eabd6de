"""Which of an inbox's recent items a policy would match."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from django.db.models import Count
from django.db.models.functions import Length

from reviewqueue.core.masks import masks_of
from reviewqueue.items.content import QuestionParser, shown_question
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Inbox, Item, NamedAction
from reviewqueue.policies import automatic, conditions, reads
from reviewqueue.policies.definition import PolicyDefinition
from reviewqueue.policies.matching import Match, Run, match
from reviewqueue.questions.model import Question
from reviewqueue.questions.wording import shown

RECENT_ITEMS = 50
LARGEST_PAYLOAD = 256 * 1024  # The preview is made again as the admin types.
MOST_SECONDS = 2.0  # Of the processor. A costly expression may use its whole budget on each item.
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
    metadata_keys: set[str] = field(default_factory=set)
    dropped: Counter[tuple[str, str]] = field(default_factory=Counter)  # Items, by key and cause.

    @property
    def suggested_arguments(self) -> list[str]:
        keys = sorted(self.metadata_keys)[:MOST_SUGGESTIONS]
        arguments = map(conditions.for_argument, sorted(self.arguments)[: 3 * MOST_SUGGESTIONS])
        return [*arguments, "graph", *(f"metadata.{key}" for key in keys)]

    @property
    def dropped_notices(self) -> list[str]:
        return [
            f"The metadata key {shown(key)} was dropped from {count} of these items, so no "
            f"condition sees it there: {cause}."
            for (key, cause), count in sorted(self.dropped.items())
        ]


def preview(inbox: Inbox, definition: PolicyDefinition) -> Preview:
    """It matches on real values, and gives back only masked words."""
    latest = list(inbox.items.order_by("-pk").values_list("pk", flat=True)[:RECENT_ITEMS])
    recent = Item.objects.filter(pk__in=latest, erased_at=None)
    small = recent.alias(size=Length("content__payload")).filter(size__lte=LARGEST_PAYLOAD)
    parser, found = QuestionParser.of(inbox.pk), Preview()
    read = reads.metadata_keys(definition.when)
    for item in while_quick(small.select_related("inbox", "thread", "content").order_by("-pk")):
        asked, run = item.content.asked(), Run.of(item)
        question = parser.read(asked).question
        result = match(definition, asked, question, run=run)
        if result.parts:
            found.matched.append(Hit(item, _why_left_to_people(definition, item, question, result)))
        elif result.doubt:
            found.doubtful.append(Hit(item, masks_of(item).cover(result.doubt)))
        found.tried += 1
        found.dropped.update((key, run.dropped[key]) for key in read if key in run.dropped)
        keys = filter(str.isprintable, run.metadata)
        found.metadata_keys.update(key for key in keys if masks_of(item).cover(key) == key)
        for part in shown_question(item).parts:
            if not definition.actions or part.name in definition.actions:
                found.arguments.update(_paths(part.args))
    found.too_large = recent.count() - found.tried
    return found


def while_quick(items: Iterable[Item]) -> Iterator[Item]:
    """The first, and as many more as a preview has time for."""
    started = time.thread_time()
    for item in items:
        yield item
        if time.thread_time() - started >= MOST_SECONDS:
            return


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
    if not (cause or automatic.answers_for(question, definition.automatic.answer)):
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
