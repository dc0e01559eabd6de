"""What a change to the inboxes would move or close. handover.py does it; this only reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q
from django.template.defaultfilters import pluralize

from reviewqueue.display.text import counted
from reviewqueue.items.badges import workflow_of
from reviewqueue.lib import jsontext
from reviewqueue.masking.detection import Masking
from reviewqueue.models import Decision, Inbox, Item, Thread
from reviewqueue.policies.definition import PolicyDefinition, definition_of
from reviewqueue.sources.base import AT_STAGE
from reviewqueue.sync.owners import Owners

_RETURN = (
    "A closed item's question returns as a new item once an inbox covers its thread again, "
    "without its comments or approvals."
)


@dataclass
class Move:
    """The questions that leave one inbox for another, for none, or for its own new URL."""

    source: Inbox
    destination: Inbox | None
    items: int = 0
    approvals: int = 0  # Given, and waiting for others.
    decided: int = 0
    at_stage: int = 0

    @property
    def outcome(self) -> str:
        if self.destination is None:
            return "close"
        return "look_up" if self.destination.pk == self.source.pk else "move"

    @property
    def policies_lost(self) -> list[str]:
        if self.outcome != "move":
            return []
        kept = _policies(self.destination)
        return [each.name for each in _policies(self.source) if each not in kept]

    @property
    def loses_masks(self) -> bool:
        if self.destination is None or not Masking.parse(self.source.masking):
            return False
        return Masking.parse(self.source.masking) != Masking.parse(self.destination.masking)

    @property
    def matters(self) -> bool:
        return bool(self.items or self.policies_lost or self.loses_masks)

    def __str__(self) -> str:
        return " ".join(self._sentences())

    def _sentences(self) -> Iterator[str]:
        waiting = f"{counted(self.items, 'waiting item')} of “{self.source.name}”"
        if self.destination is None:
            yield f"{waiting} will close."
            if self.decided:
                yield f"Answers not yet sent will be cancelled ({self.decided:,} decided)."
            if self.source.source_kind.has_threads:
                yield _RETURN
        elif self.outcome == "look_up":
            yield f"{waiting} will be looked for at the new URL, and closed if not found there."
            yield _RETURN
        else:
            yield from self._moving(waiting, self.destination)

    def _moving(self, waiting: str, destination: Inbox) -> Iterator[str]:
        old, new = f"“{self.source.name}”", f"“{destination.name}”"
        if self.items:
            yield f"{waiting} will move to {new}, and later questions like them will go there too."
        else:
            yield f"Questions that {old} would get will go to {new}."
        yield f"Reviewers who are not members of {new} will not see them."
        before, after = _policies(self.source), _policies(destination)
        if lost := self.policies_lost:
            yield f"{_named(lost)} will stop applying to them."
        if any(p.requires_people for p in before) and not any(p.requires_people for p in after):
            yield f"No policy of {new} requires approvals, so one approval will send an item."
        if gained := [each.name for each in after if each not in before]:
            yield f"{_named(gained)} of {new} will start applying."
        if self.loses_masks:
            yield f"The masks of {old} will stop applying."
        if self.approvals:
            yield f"{counted(self.approvals, 'approval')} already given will no longer count."
        if self.at_stage and _stages(self.source) - _stages(destination):
            at_stage = counted(self.at_stage, "item")
            yield f"{at_stage} at a waiting stage will close, unless {new} has the same stage."


def moves(drafts: Sequence[Inbox] = (), removed: Sequence[Inbox] = ()) -> list[Move]:
    """A draft is a new inbox, or a stored one with changes that are not saved."""
    before = list(Inbox.objects.filter(removed_at=None).order_by("pk"))
    stored = {each.pk: each for each in before}
    touched = [*drafts, *removed]
    after = [each for each in before if each.pk not in {it.pk for it in touched}] + list(drafts)
    new_deployments = {
        each.pk: each.deployment
        for each in drafts
        if each.pk in stored and each.deployment != stored[each.pk].deployment
    }
    deployments = {each.deployment for each in touched} | {
        stored[k].deployment for k in new_deployments
    }
    found: dict[tuple[int, int], Move] = {}

    def move(source: Inbox, destination: Inbox | None) -> Move:
        return found.setdefault((source.pk, id(destination)), Move(source, destination))

    for deployment in sorted(deployments):
        for row in _waiting(deployment, list(new_deployments.values())):
            if (source := stored.get(row["inbox"])) is None:
                continue
            # As in handover.py, a thread that the new address already has stays behind.
            address = (
                deployment if row["known_there"] else new_deployments.get(source.pk, deployment)
            )
            owner = _owner(after, address, row["thread__graph"], row["thread__assistant"])
            if owner is None or owner.pk != source.pk or address != deployment:
                _add(move(source, owner), row)
        # With nothing waiting, the next question would still get round the policies.
        for target in _targets(deployment, [*before, *after]):
            old, new = _owner(before, deployment, *target), _owner(after, deployment, *target)
            if old and new and old.pk != new.pk:
                move(old, new)
    return [each for each in found.values() if each.matters]


def _waiting(deployment: str, new_deployments: list[str]) -> Any:
    there = Thread.objects.filter(deployment__in=new_deployments, key=OuterRef("thread__key"))
    items = Item.objects.filter(thread__deployment=deployment, status__in=Item.UNFINISHED)
    groups = items.values("inbox", "thread__graph", "thread__assistant", known_there=Exists(there))
    return groups.annotate(
        items=Count("pk", distinct=True),
        approvals=Count("decisions", filter=Q(decisions__outcome=Decision.Outcome.COLLECTING)),
        decided=Count("pk", distinct=True, filter=Q(status=Item.Status.DECIDED)),
        at_stage=Count("pk", distinct=True, filter=Q(position=AT_STAGE)),
    ).order_by("inbox", "thread__graph", "thread__assistant")


def _add(move: Move, row: dict[str, Any]) -> None:
    move.items += row["items"]
    move.approvals += row["approvals"]
    move.decided += row["decided"]
    move.at_stage += row["at_stage"]


def _targets(deployment: str, inboxes: Sequence[Inbox]) -> list[tuple[str, str]]:
    """Each graph and assistant that has been seen there, or that an inbox names."""
    threads = Thread.objects.filter(deployment=deployment)
    seen = set(threads.values_list("graph", "assistant").distinct())
    named = {each.graph for each in inboxes if each.deployment == deployment}
    return sorted(seen | {(name, "") for name in named - {assistant for _, assistant in seen}})


def _owner(inboxes: Sequence[Inbox], deployment: str, graph: str, assistant: str) -> Inbox | None:
    places = {each.graph: at for at, each in enumerate(inboxes) if each.deployment == deployment}
    at = Owners(places).owner(graph, assistant)
    return None if at is None else inboxes[at]


def _policies(inbox: Inbox | None) -> list[PolicyDefinition]:
    return [definition_of(each) for each in inbox.policies.all()] if inbox and inbox.pk else []


def _stages(inbox: Inbox) -> set[str]:
    stages = workflow_of(inbox.pk).stages if inbox.pk else ()
    return {jsontext.digest(each.definition) for each in stages}


def _named(policies: Sequence[str]) -> str:
    listed = ", ".join(f"“{name}”" for name in policies)
    return f"The {pluralize(len(policies), 'policy,policies')} {listed}"
