"""Who is acting, and what they may see and do."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet, TextChoices

from reviewqueue.errors import Forbidden, NotFound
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
    if actor.reads_everything:
        return Inbox.objects.all()
    return Inbox.objects.filter(memberships__user_id=actor.user_id or 0)


def find_inbox(actor: Actor, slug: str) -> Inbox:
    usable = slug.isascii() and slug.isprintable()
    inbox = visible_inboxes(actor).filter(slug=slug, removed_at=None).first() if usable else None
    if inbox is None:
        raise NotFound(f"There is no inbox {slug!r}, or you are not a member of it.")
    return inbox


def find_item(actor: Actor, item_id: int) -> Item:
    items = Item.objects.select_related("inbox", "thread", "content")
    item = items.filter(pk=item_id, inbox__in=visible_inboxes(actor)).first()
    if item is None:
        raise NotFound(f"There is no item {item_id}, or you are not a member of its inbox.")
    return item


def may_decide(actor: Actor, inbox: Inbox) -> bool:
    if actor.role == Role.REVIEWER:
        return Membership.objects.filter(inbox=inbox, user_id=actor.user_id or 0).exists()
    return actor.is_admin


def may_end_threads(actor: Actor, inbox: Inbox) -> bool:
    return actor.is_admin or (inbox.reviewers_may_end and may_decide(actor, inbox))


def require_decider(actor: Actor, inbox: Inbox) -> None:
    if not may_decide(actor, inbox):
        raise Forbidden("Only admins and the reviewers of this inbox can decide its items.")


def require_admin(actor: Actor) -> None:
    if not actor.is_admin:
        raise Forbidden("Only an admin can do this.")
