"""Reads any number of examples in short queries. An export is itself an event."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from itertools import groupby

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Length

from reviewqueue import audit
from reviewqueue.audit.selection import Selection
from reviewqueue.core.access import Actor, visible_inboxes
from reviewqueue.core.transactions import write_transaction
from reviewqueue.examples.describing import Example, examples_of
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.models import Content, DecidedPart, Decision, Inbox
from reviewqueue.models.decisions import BY_POLICY

WINDOW = 200
BATCH_CHARACTERS = 2_000_000  # A single decision can be larger, and is then read by itself.
CHUNK = 256 * 1024


@dataclass(frozen=True)
class Filters:
    inbox: str = ""
    action: str = ""
    verdict: str = ""
    since: date | None = None


class Export:
    """Oldest decision first."""

    def __init__(self, actor: Actor, filters: Filters, after: int = 0) -> None:
        """`after` is where an earlier page ended."""
        if filters.verdict and filters.verdict not in Decision.Verdict:
            raise Invalid(f"verdict must be one of: {', '.join(Decision.Verdict.values)}.")
        inbox = _inbox(actor, filters.inbox) if filters.inbox else None
        self._parts, self._after = _parts(actor, filters), after
        self.count = 0
        # An action's name is free text, which has no place among permanent facts.
        noted = {k: k == "action" or str(v) for k, v in asdict(filters).items() if v}
        with write_transaction():
            audit.record("examples.exported", actor, inbox=inbox, filter=noted, after=after)

    def page(self, size: int) -> tuple[list[Example], int | None]:
        """Also where it ended, if there are more."""
        found = self._following(self._after, size + 1)
        return list(_described(found[:size])), found[size - 1].pk if len(found) > size else None

    def chunks(self) -> Iterator[str]:
        """All the rest, as JSON Lines."""
        after, size = self._after, 0
        pending: list[str] = []
        while found := self._following(after, WINDOW):
            after = found[-1].pk
            for example in _described(found):
                self.count += 1
                pending.append(jsontext.dump(example) + "\n")
                size += len(pending[-1])
                if size >= CHUNK:
                    yield "".join(pending)
                    pending, size = [], 0
        yield "".join(pending)

    def _following(self, after: int, most: int) -> list[DecidedPart]:
        return list(self._parts.filter(pk__gt=after).order_by("pk")[:most])


def _inbox(actor: Actor, slug: str) -> Inbox:
    """As in History, auditors and admins can also name a removed inbox."""
    named = visible_inboxes(actor).filter(slug=jsontext.storable(slug, 100))
    if inbox := named.order_by("pk").last():
        return inbox
    raise NotFound(f"There is no inbox {slug!r}, or you are not a member of it.")


def _parts(actor: Actor, filters: Filters) -> QuerySet[DecidedPart]:
    wanted = Selection(filters.inbox, since=filters.since, outcome=Decision.Outcome.DELIVERED)
    decisions = wanted.decisions(actor).exclude(BY_POLICY)
    sent = decisions.filter(action=Decision.Action.ANSWER, completed_by=None, item__erased_at=None)
    # Not a join, with which SQLite would read and sort all of them for each window.
    parts = DecidedPart.objects.filter(Exists(sent.filter(pk=OuterRef("decision"))))
    if filters.action:
        parts = parts.filter(action=jsontext.storable(filters.action, 100))
    return parts.filter(item_verdict=filters.verdict) if filters.verdict else parts


def _described(parts: Sequence[DecidedPart]) -> Iterator[Example]:
    for ids in _batches({part.decision_id for part in parts}):
        related = Decision.objects.prefetch_related("parts")
        earlier = defaultdict(list)
        for approval in related.filter(completed_by__in=ids).order_by("pk"):
            earlier[approval.completed_by_id].append(approval)
        whole = related.select_related("inbox", "item__inbox", "item__thread")
        decisions = whole.prefetch_related("deliveries").in_bulk(ids)
        # Kept apart from the decisions, which refer to one another and so are freed only late.
        theirs = Decision.objects.filter(Q(pk__in=ids) | Q(completed_by__in=ids))
        contents = Content.objects.filter(pk__in=theirs.values("content")).in_bulk()
        for pk, its_parts in groupby(parts, lambda part: part.decision_id):
            if pk in decisions:
                positions = [part.position for part in its_parts]
                approvals = [*earlier[pk], decisions[pk]]
                words = [contents[each.content_id].read() for each in approvals]
                yield from examples_of(approvals, words, positions)


def _batches(decision_ids: set[int]) -> Iterator[list[int]]:
    decisions = Decision.objects.filter(pk__in=decision_ids).order_by("pk")
    batch: list[int] = []
    total = 0
    for pk, size in list(decisions.values_list("pk", Length("content__text"))):
        if batch and total + size > BATCH_CHARACTERS:
            yield batch
            batch, total = [], 0
        batch.append(pk)
        total += size
    if batch:
        yield batch
