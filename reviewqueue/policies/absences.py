"""Stores who is away and who stands in for them, and reassigns their open items."""

from datetime import UTC, datetime
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core import access, delegates, people
from reviewqueue.core.access import Actor, Role
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.queries import deciders_in
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db.expressions import unindexed
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Forbidden, Invalid
from reviewqueue.models import Absence, Handling, Item
from reviewqueue.policies import enforce
from reviewqueue.questions.wording import shown

AT_ONCE = 200  # Items that a request reassigns. A worker does the rest.


def find_person(actor: Actor, username: str, *, to_read: bool = False) -> Any:
    """People set their own absence, and admins anyone's."""
    is_own = username.casefold() == actor.name.casefold()
    if not (is_own or actor.is_admin or (to_read and actor.reads_everything)):
        raise Forbidden("Only an admin can do this for someone else.")
    return people.find_user(username)


def of(user: Any) -> Absence | None:
    """One that is over counts as none."""
    return Absence.objects.unfinished().filter(user=user).select_related("delegate").first()


def listed() -> list[Absence]:
    unfinished = Absence.objects.unfinished().select_related("user", "delegate")
    return list(unfinished.order_by("user__username"))


def possible_delegates(actor: Actor, user: Any) -> list[str]:
    """Those who decide in an inbox that the actor sees, so a reviewer learns no other names."""
    others = deciders_in(access.visible_ids(actor)).exclude(pk=user.pk)
    return list(others.values_list("username", flat=True))


def save(
    actor: Actor, username: str, delegate: str = "", starts_at: str = "", ends_at: str = ""
) -> Absence:
    """The times are ISO 8601. Without them it begins now, and lasts until it is removed."""
    user = find_person(actor, username)
    start, end = _time(starts_at, "starts_at"), _time(ends_at, "ends_at")
    with write_transaction():
        lock_configuration()
        if user.role == Role.AUDITOR or access.is_agent(user.pk):
            raise Forbidden(f"{user.username} cannot decide items, so they need no delegate.")
        before, now = of(user), timezone.now()
        start = start or (before.starts_at if before and before.has_begun else now)
        if end and end <= max(start, now):
            raise Invalid("The return must be in the future, and after the start.", "ends_at")
        absence = Absence(user=user, starts_at=start, ends_at=end)
        absence.delegate = _delegate(actor, user, delegate)
        if before is None or described(before) != described(absence):
            absence.save()
            audit.record("user.away", actor, **described(absence))
    catch_up(AT_ONCE)
    return absence


def remove(actor: Actor, username: str) -> None:
    user = find_person(actor, username)
    with write_transaction():
        lock_configuration()
        if absence := of(user):
            absence.delete()
            audit.record("user.back", actor, user=user.username)
    catch_up(AT_ONCE)


def described(absence: Absence) -> dict[str, Any]:
    return {
        "user": absence.user.username,
        "delegate": absence.delegate and absence.delegate.username,
        "starts_at": absence.starts_at.isoformat(),
        "ends_at": absence.ends_at and absence.ends_at.isoformat(),
    }


def gaps(absence: Absence) -> list[str]:
    """Where the delegate lacks the rights that the absent person has."""
    user, delegate = absence.user, absence.delegate
    if delegate is None:
        return ["There is no delegate, so items stay with their group and admins are told."]
    inboxes = access.live_inboxes(Actor.of(user, "worker"))
    able = access.live_inboxes(Actor.of(delegate, "worker"))
    able = able if delegate.is_active and delegate.role != Role.AUDITOR else []
    groups = user.review_groups.exclude(members=delegate)
    places = [f"in the inbox “{each.name}”" for each in inboxes if each not in able]
    places += [f"at a stage of the group “{each.name}”" for each in groups]
    return [f"{delegate.username} cannot stand in {each}." for each in places]


def uncovered() -> QuerySet[Handling]:
    """Of the open items whose assignee is away, those that no delegate could take."""
    return _open().filter(covering_for__gt=0, assignee=None)


def catch_up(most: int | None = None) -> None:
    """Reassigns items. It also runs on a timer, since absences and rights change unannounced."""
    current = list(Absence.objects.current())
    away = [each.pk for each in current]
    states = {each: _state(each) for each in current}
    changed = {each.pk: state for each, state in states.items() if state != each.arranged_for}
    is_back = Q(covering_for__gt=0) & ~Q(covering_for__in=away)
    behind = _open().filter(Q(assignee__in=away) | Q(covering_for__in=list(changed)) | is_back)
    found = list(behind.order_by("-pk").values_list("item_id", "item__thread_id")[:most])
    for item_id, thread_id in found:
        with write_transaction():
            enforce.review(enforce.locked(item_id, thread_id))
    if len(found) != most:
        for user_id, state in changed.items():
            Absence.objects.filter(pk=user_id).update(arranged_for=state)


def _open() -> QuerySet[Handling]:
    rows = Handling.objects.alias(state=unindexed("item__status"))
    return rows.filter(state=Item.Status.OPEN.value)


def _state(absence: Absence) -> str:
    present = get_user_model().objects.filter(pk=delegates.present_for(absence.pk) or 0)
    rights = ("pk", "role", "is_active", "memberships__inbox", "review_groups")
    return jsontext.digest([list(row) for row in present.order_by(*rights).values_list(*rights)])


def _delegate(actor: Actor, user: Any, name: str) -> Any | None:
    if not (name := name.strip()):
        return None
    if name.casefold() == user.username.casefold():
        raise Invalid("Nobody can be their own delegate.", "delegate")
    known = {each.casefold() for each in possible_delegates(actor, user)}
    if not (actor.is_admin or name.casefold() in known):
        raise Invalid(f"Nobody named {shown(name)} decides in one of your inboxes.", "delegate")
    found = people.find_decider(name, "delegate")
    if not found.is_active or access.is_agent(found.pk):
        raise Invalid(f"{found.username} is deactivated or an agent.", "delegate")
    return found


def _time(text: str, field: str) -> datetime | None:
    if not text:
        return None
    try:
        given = datetime.fromisoformat(text)
        if given.tzinfo and 2000 <= given.year < 3000:
            return given.astimezone(UTC)
    except ValueError:
        pass
    raise Invalid(f"{shown(text)} is not a time with its zone, such as 2030-07-01T09:00Z.", field)
