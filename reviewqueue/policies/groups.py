"""Stores the groups that policies name."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from reviewqueue import audit
from reviewqueue.core import people
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.models import Group, Policy
from reviewqueue.policies import actions, updating
from reviewqueue.policies.definition import definition_of

NAME_LENGTH = 60


def find(group_id: int) -> Group:
    group = Group.objects.filter(pk=group_id).first()
    if group is None:
        raise NotFound(f"There is no group {group_id}.")
    return group


def member_names(group: Group) -> list[str]:
    return sorted(user.username for user in group.members.all())


def policies_naming() -> dict[str, list[Policy]]:
    """By group name. A removed inbox's policies no longer count."""
    naming: dict[str, list[Policy]] = {}
    for policy in Policy.objects.filter(inbox__removed_at=None).select_related("inbox"):
        for name in actions.groups_named(definition_of(policy)):
            naming.setdefault(name, []).append(policy)
    return naming


@write_transaction()
def add(actor: Actor, name: str, usernames: Collection[str]) -> Group:
    require_admin(actor)
    lock_configuration()
    group = Group.objects.create(name=_free_name(name))
    _set_members(group, usernames)
    audit.record("group.added", actor, group=group.pk, name=group.name, members=member_names(group))
    return group


def change(actor: Actor, group_id: int, name: str, usernames: Collection[str]) -> Group:
    with _changing(actor, group_id) as group:
        if name.strip() != group.name:
            _refuse_if_named(group, "renamed")
            group.name = _free_name(name, group)
            group.save()
        _set_members(group, usernames)
    return group


def set_member(actor: Actor, group_id: int, username: str, member: bool) -> None:
    with _changing(actor, group_id) as group:
        if member:
            _set_members(group, [*member_names(group), username])
        else:
            group.members.remove(people.find_user(username, "members"))


@write_transaction()
def remove(actor: Actor, group_id: int) -> None:
    require_admin(actor)
    lock_configuration()
    group = find(group_id)
    _refuse_if_named(group, "removed")
    members = member_names(group)
    group.delete()
    audit.record("group.removed", actor, group=group_id, name=group.name, members=members)


@contextmanager
def _changing(actor: Actor, group_id: int) -> Iterator[Group]:
    require_admin(actor)
    with write_transaction():
        lock_configuration()
        group = find(group_id)
        old_name, before = group.name, set(member_names(group))
        yield group
        after = set(member_names(group))
        if (group.name, after) == (old_name, before):
            return
        inboxes = {policy.inbox for policy in policies_naming().get(group.name, [])}
        for inbox in inboxes:
            updating.follow_policies(actor, inbox)
        audit.record(
            "group.changed",
            actor,
            group=group.pk,
            name=group.name,
            old_name=old_name,
            added=sorted(after - before),
            removed=sorted(before - after),
        )


def _free_name(name: str, group: Group | None = None) -> str:
    name = name.strip()
    if not (0 < len(name) <= NAME_LENGTH and name.isprintable()):
        raise Invalid(f"A group's name is one line of 1 to {NAME_LENGTH} characters.", "name")
    if (taken := people.group_named(name)) and taken != group:
        raise Conflict(f"There is already a group named “{taken.name}”. Choose another name.")
    return name


def _set_members(group: Group, usernames: Collection[str]) -> None:
    """A member who has since become an auditor may stay. Their approvals do not count."""
    staying = {user.username: user for user in group.members.all()}
    group.members.set(
        [staying.get(name) or people.find_decider(name, "members") for name in set(usernames)]
    )


def _refuse_if_named(group: Group, change: str) -> None:
    if naming := policies_naming().get(group.name):
        raise Conflict(
            f"The group “{group.name}” cannot be {change}, because the policy “{naming[0].name}” "
            f"in the inbox “{naming[0].inbox.name}” names it. Change that policy first."
        )
