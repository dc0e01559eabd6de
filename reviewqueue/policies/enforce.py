"""Brings an open item into line with its policies: its priority, assignee and timers."""

from datetime import datetime, timedelta
from typing import Any

from django.forms import model_to_dict
from django.utils import timezone
from django.utils.functional import cached_property

from reviewqueue import audit
from reviewqueue.core import access, people
from reviewqueue.core.locks import lock_thread, require_thread_lock, share_policies
from reviewqueue.items import redrafts, triage
from reviewqueue.items.content import loaded
from reviewqueue.models import Clock, Item, Oversight
from reviewqueue.policies import automatic, cover, queries, turns
from reviewqueue.policies.approvals import Approvals
from reviewqueue.policies.counting import Count
from reviewqueue.policies.definition import Deadline
from reviewqueue.policies.requirements import Applied, Requirements, requirements_for
from reviewqueue.policies.schedule import Schedule, schedule_of
from reviewqueue.policies.summary import answered

Automatic = Oversight.Automatic


class Review:
    """Making one changes nothing; `save` does."""

    def __init__(self, item: Item, just_approved: bool = False) -> None:
        require_thread_lock(item.thread_id)
        share_policies(item.inbox_id)
        self.item, self.approvals = item, Approvals.of(item)
        self.requirements: Requirements = requirements_for(item, self.approvals.answers)
        self.row = row_of(item) or Oversight(item=item)
        self._before, self._just_approved = _shown_of(self.row), just_approved

    def save(self, asker: Any = None) -> None:
        """`asker` asked for this redraft, and is assigned it instead of whomever a policy names."""
        count = self.requirements.count(self.approvals.approvers())
        if self.requirements.applied or not self.row._state.adding:
            self._apply_policies(count, names_a_person=asker is None)
        if asker:
            group = triage.of(self.item).group
            triage.set_assignee(access.WORKER, self.item, asker, group, cause="redraft")
        cover.arrange(self.item, count)

    def _apply_policies(self, count: Count, names_a_person: bool) -> None:
        row, turn_before = self.row, (self.row.turn, self.row.approvals_given)
        self._record_policies()
        row.approvals_needed, row.approvals_given = count.needed, len(count.names)
        row.due_at = min(
            (self._later(each, clock.started_at, each.after) for _, each, clock in self.clocks),
            default=None,
        )
        self._route(count, names_a_person)
        if self._just_approved or turn_before != (row.turn, row.approvals_given):
            turns.announce(self.item, count)
        self._consider_automatic()
        times = [self.next_step_at(definition, clock) for _, definition, clock in self.clocks]
        times.append(timezone.now() if row.automatic == Automatic.DUE else None)
        row.wake_at = min(filter(None, times), default=None)
        row.save()
        priorities = (each.definition.priority for each in self.requirements.applied)
        priority = max((each for each in priorities if each is not None), default=0)
        if priority != self.item.priority or self._before != _shown_of(row):
            self.item.priority = priority
            Item.objects.filter(pk=self.item.pk).update(
                priority=priority, changed_at=timezone.now()
            )

    @cached_property
    def clocks(self) -> list[tuple[Applied, Deadline, Clock]]:
        """Each counts from when its policy first applied, so an old item is not overdue at once."""
        found = []
        for each in self.requirements.applied:
            if each.definition.deadline:
                clock, _ = Clock.objects.get_or_create(
                    item=self.item, policy=each.policy, defaults={"started_at": timezone.now()}
                )
                found.append((each, each.definition.deadline, clock))
        return found

    def next_step_at(self, deadline: Deadline, clock: Clock) -> datetime | None:
        if clock.missed_at is None:
            return self._later(deadline, clock.started_at, deadline.after)
        if deadline.default is None or clock.default_tried:
            return None
        # From the escalation, so that its group has its time even after the workers were down.
        at = self._later(deadline, clock.missed_at, deadline.default_after)
        if clock.claim_ends_at and (claimed_until := triage.of(self.item).claimed_until):
            at = max(at, min(clock.claim_ends_at, claimed_until))
        return max(at, self.row.spared_until or at)

    @cached_property
    def _schedule(self) -> Schedule | None:
        return schedule_of(self.item.inbox_id)

    def _later(self, deadline: Deadline, start: datetime, length: timedelta) -> datetime:
        schedule = self._schedule if deadline.working_hours else None
        return schedule.after(start, length) if schedule else start + length

    def _record_policies(self) -> None:
        applied = self.requirements.applied
        names = ",".join(f"{each.policy.pk}:{each.policy.version}" for each in applied)
        if names != self.row.applied:
            self.row.applied = names
            doubts = [each.match.doubt for each in applied]  # One can quote a value.
            audit.record(
                "policy.applied",
                access.WORKER,
                item=self.item,
                content=audit.keep({"doubts": doubts}) if any(doubts) else None,
                **self.requirements.facts(self.item.inbox),
            )

    def _route(self, count: Count, names_a_person: bool) -> None:
        """Assigns it once as a policy says, and then to each stage's group in turn."""
        row, item = self.row, self.item
        turn = count.current.stage.group if count.current else ""
        turn_passed, row.turn = turn != row.turn, turn
        if turn_passed:
            row.save()  # Whose turn it is decides which delegates are told of what follows.
        routes = [
            each
            for each in self.requirements.applied
            if each.definition.assign_to or each.definition.assign_to_group
        ]
        if routes and not row.routed and not count.names:
            # A policy that surely matches comes before one whose condition could not be evaluated.
            route = next((each for each in routes if each.match.parts), routes[0])
            definition, now = route.definition, triage.of(item)
            if not (now.assignee_id or now.group_id):
                name = definition.assign_to if names_a_person else ""
                person = access.deciders(item.inbox).filter(username=name).first()
                triage.set_assignee(
                    route.actor, item, person, people.group_named(definition.assign_to_group)
                )
        elif turn_passed:
            asking = (each for each in self.requirements.applied if each.definition.requires_people)
            if by := next(asking, None):
                triage.set_assignee(by.actor, item, None, people.group_named(turn))
        if row.missed_at and turn_passed:
            triage.keep_for(item, None)
        row.routed = row.routed or bool(routes)

    def _consider_automatic(self) -> None:
        row = self.row
        if row.automatic in (Automatic.DONE, Automatic.SPOT_CHECK):
            return
        chosen = automatic.automatic(self.item, self.requirements)
        if chosen is None or chosen.definition.automatic is None:
            row.automatic = "" if row.automatic == Automatic.DUE else row.automatic
            return
        setting, before = chosen.definition.automatic, (row.automatic, row.automatic_policy_id)
        held_back = automatic.is_held_back(self.item, setting.spot_check)
        live = Automatic.SPOT_CHECK if held_back else Automatic.DUE
        row.automatic = Automatic.DRY_RUN if setting.dry_run else live
        row.automatic_policy = chosen.policy
        if row.automatic != Automatic.DUE and before != (row.automatic, chosen.policy.pk):
            kind, would = f"policy.{row.automatic}", answered(setting.answer)
            audit.record(kind, chosen.actor, item=self.item, would=would, **chosen.facts)


def route_new(item: Item) -> None:
    """An open item, in the transaction that stores it."""
    share_policies(item.inbox_id)
    # A thread that has never changed has asked nothing before.
    asker = redrafts.asker(item) if item.thread.revision else None
    if asker or queries.policies_of(item.inbox_id):
        Review(item).save(asker)


def review(item: Item, just_approved: bool = False) -> None:
    """An approval can replace another and leave the count as it was, so the caller says."""
    if item.status == Item.Status.OPEN:
        Review(item, just_approved).save()


def locked(item_id: int, thread_id: int) -> Item:
    lock_thread(thread_id)
    return loaded(item_id)


def row_of(item: Item) -> Oversight | None:
    return Oversight.objects.filter(item=item).first()


def _shown_of(row: Oversight) -> dict[str, object]:
    return model_to_dict(row, exclude=["wake_at", "applied"])
