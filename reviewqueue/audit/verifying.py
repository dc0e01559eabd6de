"""Checks the database: the chain, and the rows beside it that History shows."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

from django.db.models import Exists, OuterRef, Q, TextField, Value
from django.db.models.functions import Cast, Concat

from reviewqueue.audit import batches, decided_parts
from reviewqueue.audit.selection import DECIDED, EFFECT_KINDS, TIMED
from reviewqueue.lib.errors import NotFound
from reviewqueue.models import AuditEvent, AuditHead, Decision
from reviewqueue.models.decisions import effect_outcomes
from reviewqueue.proof.checking import Body, Findings, check_whole
from reviewqueue.proof.entries import Checkpoint, Entry, Fault

_RECORDED = ("item", "inbox", "actor", "via", "action", "verdict", "item_verdict")
_TIMING = ("seconds_on_screen", "in_bulk")
NO_EVENTS = (
    "This database has no events. Give this command the server's REVIEW_INBOX_DATA_DIR and "
    "REVIEW_INBOX_DATABASE_URL."
)


def checkpoint() -> Checkpoint:
    last = AuditEvent.objects.order_by("pk").values_list("pk", "hash").last()
    if last is None:
        raise NotFound(NO_EVENTS)
    return Checkpoint(*last)


def verify(
    checkpoints: Sequence[Checkpoint] = (), reached: Callable[[int], object] = lambda _: None
) -> Findings:
    """Raises Fault for the first event that is wrong."""
    audit = _Audit(reached)
    return check_whole(audit.entries(), checkpoints, audit.check_end, audit.check_event)


class _Audit:
    def __init__(self, reached: Callable[[int], object]) -> None:
        self.reached = reached
        self.head = AuditHead.objects.first() or AuditHead()
        self.decisions: dict[int, dict[str, Any]] = {}
        self.parts: dict[int, list[decided_parts.Row]] = {}
        self.timings: dict[int, list[object]] = {}
        self.effects: dict[int, tuple[object, ...]] = {}  # By decision, as last recorded.

    def entries(self) -> Iterator[Entry]:
        for window in batches.windows():
            rows = Decision.objects.filter(content__in=window.events.values("content")).values(
                "id", "content__digest", "reason_label", *_RECORDED
            )
            self.decisions = {row["id"]: dict(row) for row in rows}
            self.parts = decided_parts.rows_of(self.decisions)
            timed = Decision.objects.filter(
                item__in=window.events.filter(kind=TIMED).values("item")
            )
            self.timings = {pk: rest for pk, *rest in timed.values_list("pk", *_TIMING)}
            yield from batches.entries(window.events)
            self.reached(window.last)

    def check_event(self, entry: Entry, body: Body) -> None:
        if entry.sequence == self.head.sequence and entry.hash != self.head.hash:
            raise Fault(f"Event {entry.sequence} has been replaced: the chain had another hash.")
        facts = body["facts"]
        if body["kind"] in EFFECT_KINDS:
            recorded_effects = (facts["effects"], facts["contradicted"], body["content"])
            self.effects[facts["decision"]] = recorded_effects
        if body["kind"] == TIMED:
            made = facts["decision"]
            if self.timings.get(made) != [facts[key] for key in _TIMING]:
                raise Fault(
                    f"Event {entry.sequence} times decision {made}, which has been changed."
                )
        if body["kind"] != DECIDED:
            return
        about = f"Event {entry.sequence} records decision {facts.get('decision')}"
        row = self.decisions.get(facts.get("decision"))
        if row is None:
            raise Fault(f"{about}, which has been removed or given other contents.")
        # Release 0.1 recorded one verdict, which was the item's.
        recorded = {"item_verdict": facts.get("verdict", row["item_verdict"]), **facts, **body}
        for key in _RECORDED:
            if key in recorded and row[key] != recorded[key]:
                raise Fault(f"{about}, whose {key} has been changed since.")
        if row["content__digest"] != body["content"]:
            raise Fault(f"{about}, which has been given other contents.")
        if row["reason_label"] != facts.get("reason_label", ""):
            raise Fault(f"{about}, whose reason has been changed since.")
        pk, contents = row["id"], entry.words.text if entry.words else ""
        # Read a second time, since the item may have been erased while this window was read.
        if not (
            decided_parts.agree(self.parts[pk], row, facts, contents)
            or decided_parts.agree(decided_parts.rows_of([pk])[pk], row, facts, contents)
            or self._has_lost_contents(entry)
        ):
            raise Fault(f"{about}, whose parts have been changed since.")

    def _has_lost_contents(self, entry: Entry) -> bool:
        """With no erasure on the record, which is a fault of its own."""
        item_id = cast(int, entry.copies["item"])
        erasures = AuditEvent.objects.filter(item=item_id, kind="item.erased")
        return bool(entry.words and entry.words.erased) and not erasures.exists()

    def check_end(self, found: Findings) -> None:
        if self.head.sequence > found.last:
            raise Fault(
                f"Event {found.last + 1} is missing: the record ends at event {found.last}, "
                f"but had reached event {self.head.sequence}."
            )
        # Not an exact match, for which SQLite might walk every event of the kind each time.
        made = AuditEvent.objects.filter(content=OuterRef("content"), kind__endswith=DECIDED)
        if stray := Decision.objects.filter(~Exists(made)).order_by("pk").first():
            raise Fault(f"Decision {stray.pk} has no event. It was added, or its event removed.")
        number = Cast(OuterRef("pk"), TextField())
        its_own = Concat(Value('"decision":'), number, Value(","), output_field=TextField())
        timed = AuditEvent.objects.filter(
            item=OuterRef("item"),
            kind__endswith=TIMED,
            body__contains=its_own,
        )
        claimed = Decision.objects.filter(Q(seconds_on_screen__isnull=False) | Q(in_bulk=True))
        if stray := claimed.filter(~Exists(timed)).order_by("pk").first():
            raise Fault(f"Decision {stray.pk} has a time on screen that no event records.")
        if not found.events:
            raise NotFound(NO_EVENTS)
        self._check_effects(found.last)

    def _check_effects(self, last: int) -> None:
        shown = Decision.objects.filter(~Q(effects="[]") | Q(contradicted=True))
        rows = shown.values_list(
            "pk", "completed_by", "effects", "contradicted", "effects_content__digest"
        )
        unmatched = set(self.effects)
        for pk, completed_by, effects, *rest in rows.iterator():
            if (effect_outcomes(effects), *rest) == self.effects.get(completed_by or pk):
                unmatched.discard(pk)
            else:
                unmatched.add(pk)
        # Some may have been recorded while the chain was being read.
        newer = AuditEvent.objects.filter(pk__gt=last, kind__in=EFFECT_KINDS)
        unmatched -= set(newer.values_list("item__decisions", flat=True))
        if unmatched:
            raise Fault(f"Decision {min(unmatched)} has other effects than its events record.")
