"""Who is acting, and what they may see and do."""

from dataclasses import dataclass, replace
from typing import Any, Self

from django.contrib.auth import get_user_model
from django.db.models import Q, QuerySet, TextChoices
from django.db.models.functions import Lower

from reviewqueue.core.locks import lock_thread
from reviewqueue.db.queries import compiled_once
from reviewqueue.lib.errors import Conflict, Forbidden, NotFound
from reviewqueue.models import Inbox, Item, Membership


class Role(TextChoices):
    REVIEWER = "reviewer"
    AUDITOR = "auditor"
    ADMIN = "admin"


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role
    via: str  # browser, api, cli or worker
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

_NOT_A_DECIDER = "Only admins and the reviewers of this inbox can decide its items."


def visible_inboxes(actor: Actor) -> QuerySet[Inbox]:
    """Removed ones too, since their history stays."""
    return _visible(_member(actor))


def visible_ids(actor: Actor) -> tuple[int, ...]:
    return tuple(_visible_ids(_member(actor)))


def live_inboxes(actor: Actor) -> list[Inbox]:
    """Those that they see and that are not removed, by name, with their sync."""
    return _live_inboxes(_member(actor))


def find_inbox(actor: Actor, slug: str) -> Inbox:
    inbox = _named(visible_inboxes(actor), slug)
    if inbox is None:
        raise NotFound(f"There is no inbox {slug!r}, or you are not a member of it.")
    return inbox


def find_push_inbox(actor: Actor, slug: str) -> Inbox:
    """One in which they may ask."""
    inbox = _named(_joined(actor.user_id or 0, Membership.Role.AGENT), slug)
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

    @classmethod
    def load(cls, actor: Actor, item_id: int) -> Self:
        for item in _item(item_id):
            found = cls(actor, item, may_decide(actor, item.inbox))
            if found.may_decide or actor.reads_everything:
                return found
        raise _no_item(item_id)

    def locked(self) -> Self:
        """Locks the thread, and reads the item and the actor's rights again.

        This read is what stops a double approval, or one by a person who has just lost the right.
        """
        self.require_decider()
        lock_thread(self.item.thread_id)
        [item], actor = _item(self.item.pk), self.actor
        if actor.user_id is None:  # The command line, or a policy.
            return type(self)(actor, item, True)
        for role in _deciding_role(item.inbox_id, actor.user_id):
            return type(self)(replace(actor, role=Role(role)), item, True)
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
        return bool(_membership(inbox.pk, actor.user_id or 0))
    return actor.is_admin


def deciders(inbox: Inbox) -> QuerySet[Any]:
    """The active users who may decide there, by name."""
    return deciders_in([inbox.pk])


def deciders_in(inbox_ids: Any) -> QuerySet[Any]:
    members = Membership.objects.filter(inbox__in=inbox_ids, role=Membership.Role.REVIEWER)
    reviewers = Q(role=Role.REVIEWER, pk__in=members.values("user_id"))
    users = get_user_model().objects.filter(Q(role=Role.ADMIN) | reviewers, is_active=True)
    return users.order_by("username")


def is_agent(user_id: int) -> bool:
    memberships = Membership.objects.filter(user_id=user_id, inbox__removed_at=None)
    return memberships.filter(role=Membership.Role.AGENT).exists()


def require_decider(actor: Actor, inbox: Inbox) -> None:
    if not may_decide(actor, inbox):
        raise Forbidden(_NOT_A_DECIDER)


def require_admin(actor: Actor) -> None:
    if not actor.is_admin:
        raise Forbidden("Only an admin can do this.")


def _no_item(item_id: int) -> NotFound:
    return NotFound(f"There is no item {item_id}, or you are not a member of its inbox.")


def _member(actor: Actor) -> int | None:
    """The user whose memberships limit what they see, or None if nothing does."""
    return None if actor.reads_everything else actor.user_id or 0


def _visible(member: int | None) -> QuerySet[Inbox]:
    return Inbox.objects.all() if member is None else _joined(member, Membership.Role.REVIEWER)


def _joined(user_id: int, role: Membership.Role) -> QuerySet[Inbox]:
    return Inbox.objects.filter(memberships__user_id=user_id, memberships__role=role)


def _named(inboxes: QuerySet[Inbox], slug: str) -> Inbox | None:
    usable = slug.isascii() and slug.isprintable()
    return inboxes.filter(slug=slug, removed_at=None).first() if usable else None


@compiled_once
def _item(item_id: int) -> QuerySet[Item]:
    return Item.objects.select_related("inbox", "thread", "content", "handling").filter(pk=item_id)


@compiled_once
def _deciding_role(inbox_id: int, user_id: int) -> QuerySet[Any, str]:
    return deciders_in([inbox_id]).filter(pk=user_id).values_list("role", flat=True)


@compiled_once
def _membership(inbox_id: int, user_id: int) -> QuerySet[Membership, int]:
    found = Membership.objects.filter(inbox=inbox_id, user=user_id, role=Membership.Role.REVIEWER)
    return found.values_list("pk", flat=True)


@compiled_once
def _visible_ids(member: int | None) -> QuerySet[Inbox, int]:
    return _visible(member).values_list("pk", flat=True)


@compiled_once
def _live_inboxes(member: int | None) -> QuerySet[Inbox]:
    live = _visible(member).filter(removed_at=None)
    return live.select_related("sync").order_by(Lower("name"), "pk")
