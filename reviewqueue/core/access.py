"""Who is acting, and what they may see and do."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Q, QuerySet, TextChoices
from django.db.models.functions import Lower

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
    if not inbox.takes_pushes:
        raise Conflict(f"The inbox “{slug}” reads a LangGraph server, and takes no pushed items.")
    return inbox


def find_item(actor: Actor, item_id: int) -> Item:
    found = _item(item_id)
    if not found or not (actor.reads_everything or may_decide(actor, found[0].inbox)):
        raise NotFound(f"There is no item {item_id}, or you are not a member of its inbox.")
    return found[0]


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


def may_end_threads(actor: Actor, inbox: Inbox) -> bool:
    allowed = inbox.reviewers_may_end and inbox.announces_endings
    return actor.is_admin or (allowed and may_decide(actor, inbox))


def require_decider(actor: Actor, inbox: Inbox) -> None:
    if not may_decide(actor, inbox):
        raise Forbidden("Only admins and the reviewers of this inbox can decide its items.")


def require_admin(actor: Actor) -> None:
    if not actor.is_admin:
        raise Forbidden("Only an admin can do this.")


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
