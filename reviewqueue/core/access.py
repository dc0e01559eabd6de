"""Who is acting, and what they may see and do."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from django.db.models import QuerySet

from reviewqueue.core import queries
from reviewqueue.core.locks import lock_thread
from reviewqueue.core.related import Related
from reviewqueue.core.roles import Role as Role
from reviewqueue.lib.errors import Conflict, Forbidden, NotFound
from reviewqueue.models import Change, Inbox, Item, Membership


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role
    via: str  # browser, api, cli, slack or worker
    user_id: int | None = None

    @classmethod
    def of(cls, user: Any, via: str) -> "Actor":
        return cls(user.username, Role(user.role), via, user.pk)

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def reads_everything(self) -> bool:
        return self.role in (Role.ADMIN, Role.AUDITOR)


# The brackets cannot appear in a user name.
OPERATOR = Actor("(command line)", Role.ADMIN, "cli")
WORKER = Actor("(worker)", Role.ADMIN, "worker")

BEING_CLOSED = "No inbox covers this thread any more, so this item is being closed."
_NOT_A_DECIDER = "Only admins and the reviewers of this inbox can decide its items."


def visible_inboxes(actor: Actor) -> QuerySet[Inbox]:
    """A removed inbox has no members. Its history stays for those who read everything."""
    inboxes = queries.visible(_member(actor))
    return inboxes if actor.reads_everything else inboxes.filter(removed_at=None)


def visible_ids(actor: Actor) -> tuple[int, ...]:
    return tuple(visible_inboxes(actor).values_list("pk", flat=True))


def live_inboxes(actor: Actor) -> list[Inbox]:
    """Those that they see and that are not removed, by name, with their sync."""
    return queries.live_inboxes(_member(actor))


def find_inbox(actor: Actor, slug: str) -> Inbox:
    inbox = _named(visible_inboxes(actor), slug)
    if inbox is None:
        raise NotFound(f"There is no inbox {slug!r}, or you are not a member of it.")
    return inbox


def find_push_inbox(actor: Actor, slug: str) -> Inbox:
    """One in which they may ask."""
    inbox = _named(queries.joined(actor.user_id or 0, Membership.Role.AGENT), slug)
    if inbox is None or actor.role != Role.REVIEWER:
        inbox = find_inbox(actor, slug)
        if not actor.is_admin:
            raise Forbidden("Only admins and the agents of this inbox can do this.")
    if not inbox.source_kind.takes_pushes:
        raise Conflict(f"The inbox “{slug}” reads a LangGraph server, and takes no pushed items.")
    return inbox


@dataclass(frozen=True)
class ItemAccess:
    """An item, and what one actor may do with it, as they were read at one moment."""

    actor: Actor
    item: Item
    may_decide: bool
    has: Related = field(default_factory=Related)

    @classmethod
    def load(cls, actor: Actor, item_id: int, *, whole: bool = True) -> Self:
        for item in queries.item(item_id, actor.user_id or 0, whole):
            found = cls(actor, item, _decides(actor.role, item), Related.of(item))
            if found.may_decide or actor.reads_everything:
                return found
        raise _no_item(item_id)

    def locked(self) -> Self:
        """Locks the thread, and reads the item and the actor's rights again.

        This read is what stops a double approval, or one by a person who has just lost the right.
        """
        self.require_decider()
        lock_thread(self.item.thread_id)
        actor = self.actor
        [item] = queries.item(self.item.pk, actor.user_id or 0, True)
        # Policies have a lock of their own, and count only as they are read under it.
        has = replace(Related.of(item), policies=True)
        if has.backlog and item.pending.filter(change__kind=Change.Kind.CLOSE).exists():
            raise Conflict(BEING_CLOSED)
        if actor.user_id is None:  # The command line, or a policy.
            return type(self)(actor, item, True, has)
        if _decides(item.present_role, item):
            return type(self)(replace(actor, role=Role(item.present_role)), item, True, has)
        raise _no_item(item.pk) if actor.role == Role.REVIEWER else Forbidden(_NOT_A_DECIDER)

    @property
    def may_end_thread(self) -> bool:
        allowed = self.item.inbox.reviewers_may_end and self.item.inbox.announces_endings
        return self.actor.is_admin or (allowed and self.may_decide)

    def require_decider(self) -> None:
        if not self.may_decide:
            raise Forbidden(_NOT_A_DECIDER)

    def require_thread_ender(self) -> None:
        if not self.may_end_thread:
            raise Forbidden("You cannot end threads in this inbox. Ask an admin.")


def find_item(actor: Actor, item_id: int) -> Item:
    return ItemAccess.load(actor, item_id).item


def may_decide(actor: Actor, inbox: Inbox) -> bool:
    if actor.role == Role.REVIEWER:
        return not inbox.removed_at and queries.visible(_member(actor)).filter(pk=inbox.pk).exists()
    return actor.is_admin


def deciders(inbox: Inbox) -> QuerySet[Any]:
    """The active users who may decide there, by name."""
    return queries.deciders_in([] if inbox.removed_at else [inbox.pk])


def is_agent(user_id: int) -> bool:
    memberships = Membership.objects.filter(user_id=user_id, inbox__removed_at=None)
    return memberships.filter(role=Membership.Role.AGENT).exists()


def require_decider(actor: Actor, inbox: Inbox) -> None:
    if not may_decide(actor, inbox):
        raise Forbidden(_NOT_A_DECIDER)


def require_admin(actor: Actor) -> None:
    if not actor.is_admin:
        raise Forbidden("Only an admin can do this.")


def _decides(role: str | None, item: Any) -> bool:
    """Of an item from `queries.item`."""
    reviews = role == Role.REVIEWER and item.is_reviewer and not item.inbox.removed_at
    return bool(reviews) or role == Role.ADMIN


def _no_item(item_id: int) -> NotFound:
    return NotFound(f"There is no item {item_id}, or you are not a member of its inbox.")


def _member(actor: Actor) -> int | None:
    """The user whose memberships limit what they see, or None if nothing does."""
    return None if actor.reads_everything else actor.user_id or 0


def _named(inboxes: QuerySet[Inbox], slug: str) -> Inbox | None:
    usable = slug.isascii() and slug.isprintable()
    return inboxes.filter(slug=slug, removed_at=None).first() if usable else None
