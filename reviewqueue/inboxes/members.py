"""Who reviews in an inbox, and which agents ask in it."""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet
from django.utils.text import get_text_list

from reviewqueue import audit
from reviewqueue.core import people
from reviewqueue.core.access import Actor, Role, require_admin
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.models import Inbox, Membership

REVIEWER, AGENT = Membership.Role.REVIEWER, Membership.Role.AGENT


def names(inbox: Inbox, role: Membership.Role = REVIEWER) -> list[str]:
    return sorted(inbox.memberships.filter(role=role).values_list("user__username", flat=True))


def agents(inbox: Inbox) -> list[tuple[Any, list[Inbox]]]:
    """Each agent's user, with the other inboxes in which its tokens work."""
    found = [people.find_user(name) for name in names(inbox, AGENT)]
    return [(user, [each for each in asks_in(user.username) if each != inbox]) for user in found]


def asks_in(username: str) -> list[Inbox]:
    """The inboxes that have an agent of that name."""
    try:
        held = _live_memberships(people.find_user(username)).filter(role=AGENT)
    except NotFound:
        return []
    return [each.inbox for each in held.select_related("inbox").order_by("inbox__name")]


def shared_name_warning(inbox: Inbox, username: str) -> str:
    """A token belongs to a user, and so works in every inbox that has an agent of that name."""
    others = [each for each in asks_in(username) if each != inbox]
    if not others:
        return ""
    return (
        f"{username} is already an agent of {listed(others)}. All its tokens, old or new, will "
        f"work both there and in “{inbox.name}” until they are revoked. "
        "To keep them apart, use another name."
    )


def listed(inboxes: Collection[Inbox]) -> str:
    return get_text_list([f"“{each.name}”" for each in inboxes], "and")


@write_transaction()
def add(actor: Actor, inbox: Inbox, username: str, role: Membership.Role = REVIEWER) -> None:
    require_admin(actor)
    lock_configuration()
    user = people.find_user(username)
    if obstacle := _obstacle(inbox, user, role):
        raise Invalid(obstacle, "members")
    if not Membership.objects.filter(inbox=inbox, user=user, role=role).exists():
        Membership.objects.update_or_create(inbox=inbox, user=user, defaults={"role": role})
        facts = {"slug": inbox.slug, "user": user.username, "role": role.value}
        audit.record("member.added", actor, inbox=inbox, **facts)


@write_transaction()
def remove(actor: Actor, inbox: Inbox, username: str) -> None:
    require_admin(actor)
    lock_configuration()
    user = people.find_user(username)
    leaving = Membership.objects.filter(inbox=inbox, user=user)
    revoked = revoke_agents_tokens(leaving)
    if leaving.delete()[0]:
        facts = {"slug": inbox.slug, "user": user.username, **revoked}
        audit.record("member.removed", actor, inbox=inbox, **facts)


def revoke_agents_tokens(leaving: QuerySet[Membership]) -> dict[str, list[int]]:
    """For agents that leave their last inbox, since the user may later be allowed to decide.

    Gives the facts for the record.
    """
    revoked: list[int] = []
    for membership in leaving.filter(role=AGENT).select_related("user"):
        user: Any = membership.user
        if not _live_memberships(user).exclude(pk=membership.pk).exists():
            revoked += user.tokens.values_list("pk", flat=True)
            user.tokens.all().delete()
    return {"revoked_tokens": revoked} if revoked else {}


@write_transaction()
def replace(actor: Actor, inbox: Inbox, usernames: Collection[str]) -> None:
    current = set(names(inbox))
    for username in sorted(current - set(usernames)):
        remove(actor, inbox, username)
    for username in sorted(set(usernames) - current):
        add(actor, inbox, username)


def _obstacle(inbox: Inbox, user: Any, role: Membership.Role) -> str:
    """A token has all its user's rights, so an agent's user must be able to decide nowhere."""
    if role == AGENT and not inbox.source_kind.takes_pushes:
        return "An inbox on a LangGraph server takes no pushed items, so it has no agents."
    if role == AGENT and user.role != Role.REVIEWER:
        return f"{user.username} is an {user.role}. Give the agent a user of its own."
    if user.role == Role.AUDITOR:
        return f"{user.username} is an auditor, and auditors cannot review."
    if other := _live_memberships(user).exclude(role=role).first():
        return (
            f"{user.username} is among the {other.role}s of “{other.inbox.name}”, and nobody can "
            "be both an agent and a reviewer. Use another user."
        )
    return ""


def _live_memberships(user: Any) -> QuerySet[Membership]:
    return Membership.objects.filter(user=user, inbox__removed_at=None)
