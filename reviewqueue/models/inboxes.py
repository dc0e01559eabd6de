from datetime import timedelta
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviewqueue.actions.settings import ActionSetting, parse_settings
from reviewqueue.models.fields import UnmaskedTextField, erasable, permanent
from reviewqueue.models.workers import Leased
from reviewqueue.sources.kinds import DEFAULT_KIND, KINDS, SourceKind

if TYPE_CHECKING:
    from reviewqueue.models.items import Item

LONGEST_UNDO_SECONDS = 60
PUSHES_PER_HOUR, MAX_OPEN_ITEMS, HIGHEST_LIMIT = 20_000, 10_000, 1_000_000_000
# Not blank, which would say that all is well. The next try that fails gives its own cause.
_ERASED_FAILURE = "The cause has been erased."


class Inbox(models.Model):
    slug = permanent(models.SlugField(max_length=50, db_index=False))
    name = permanent(models.CharField(max_length=100))
    kind = permanent(
        models.CharField(
            max_length=16,
            choices=[(each.name, each.label) for each in KINDS.values()],
            default=DEFAULT_KIND,
        )
    )
    url = permanent(models.CharField(max_length=500, blank=True))
    # The URL, the same however it was spelled. An inbox that takes pushes has a name of its own.
    deployment = permanent(models.CharField(max_length=500))
    # A graph or an assistant; blank is all.
    graph = permanent(models.CharField(max_length=200, blank=True))
    sealed_credentials = permanent(models.TextField(blank=True))
    sealed_hook_secret = permanent(models.TextField(blank=True))
    callback_url = permanent(models.CharField(max_length=500, blank=True))
    callback_body = permanent(models.TextField(blank=True))  # CEL. Blank is the default body.
    callback_end_body = permanent(models.TextField(blank=True))
    callback_deduplicates = models.BooleanField(null=True)  # None goes by the body.
    sealed_signing_secrets = permanent(models.TextField(blank=True))
    paused = models.BooleanField(default=False)
    send_strings = models.BooleanField(default=False)
    reviewers_may_end = models.BooleanField(default=True)
    decide_in_slack = models.BooleanField(default=False, db_default=False)
    allow_messages = models.BooleanField(default=False)
    # A space apart. See inboxes/image_hosts.py.
    image_hosts = permanent(models.TextField(blank=True, default=""))
    # How long a decision made in the browser is held before it is sent.
    undo_seconds = models.PositiveSmallIntegerField(default=3)
    # For each agent that pushes here. See push/limits.py.
    pushes_per_hour = models.PositiveIntegerField(
        default=PUSHES_PER_HOUR, db_default=PUSHES_PER_HOUR
    )
    max_open_items = models.PositiveIntegerField(default=MAX_OPEN_ITEMS, db_default=MAX_OPEN_ITEMS)
    limit_reached_at = models.DateTimeField(null=True)  # While null, pages skip a query.
    # JSON: what is masked. See privacy/settings.py.
    masking = permanent(models.TextField(blank=True))
    # JSON: the views and headlines that admins gave to actions. See inboxes/action_views.py.
    action_views = permanent(models.TextField(blank=True, default=""))
    # JSON: what reviewers can pick from. Blank if it never had any. See decisions/reasons.py.
    reasons = permanent(models.TextField(blank=True, default=""))
    created_at = models.DateTimeField(default=timezone.now)
    removed_at = models.DateTimeField(null=True)  # The row stays, for history.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["slug"], condition=Q(removed_at=None), name="one_inbox_per_slug"
            ),
            models.UniqueConstraint(
                fields=["deployment", "graph"],
                condition=Q(removed_at=None),
                name="one_inbox_per_target",
            ),
            models.CheckConstraint(
                condition=Q(undo_seconds__lte=LONGEST_UNDO_SECONDS), name="undo_is_short"
            ),
        ]

    @property
    def undo_time(self) -> timedelta:
        return timedelta(seconds=self.undo_seconds)

    @property
    def image_origins(self) -> list[str]:
        return [each if "://" in each else f"https://{each}" for each in self.image_hosts.split()]

    @property
    def source_kind(self) -> SourceKind:
        return KINDS[self.kind]

    @property
    def address(self) -> str:
        """Where its requests go, with its key and headers."""
        return self.url or self.callback_url

    @property
    def action_settings(self) -> tuple[ActionSetting, ...]:
        return parse_settings(self.action_views)

    @property
    def summary(self) -> str:
        if self.source_kind.has_threads:
            return f"{self.url} · {self.graph or 'every graph'}"
        where = f"callbacks to {self.callback_url}" if self.callback_url else self.url
        return f"{self.source_kind.label} · {where or 'no callback'}"

    @property
    def receiver_deduplicates(self) -> bool:
        """An endpoint that needs a body of its own was not written with message ids in mind."""
        marked = self.callback_deduplicates
        return not self.callback_body if marked is None else marked

    @property
    def announces_endings(self) -> bool:
        return not (self.callback_url and self.callback_body) or bool(self.callback_end_body)


class Membership(models.Model):
    class Role(models.TextChoices):
        REVIEWER = "reviewer"
        AGENT = "agent"  # It asks, and reads its own answers. It sees nothing else.

    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = permanent(models.CharField(max_length=16, choices=Role, default=Role.REVIEWER))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["inbox", "user"], name="one_membership")]


class OldId(models.Model):
    """An inbox's id in Agent Inbox, which its links carry. Each browser made up its own."""

    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="old_ids")
    key = permanent(models.CharField(max_length=300, unique=True))


class Rule(models.Model):
    """Rules are tried oldest first."""

    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="rules")
    name = permanent(models.CharField(max_length=200))
    definition = permanent(models.TextField())

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["inbox", "name"], name="one_rule_per_name")]


class Sync(Leased):
    """How far an inbox is mirrored. Apart from Inbox, so a worker never overwrites an admin."""

    inbox = models.OneToOneField(Inbox, models.CASCADE, primary_key=True, related_name="sync")
    due_at = models.DateTimeField(default=timezone.now)
    sweep_due_at = models.DateTimeField(default=timezone.now)
    # JSON: the top of the last listing, id to stamp.
    newest = permanent(models.TextField(default="{}"))
    watched_at = models.DateTimeField(null=True)
    synced_at = models.DateTimeField(null=True)
    failure = erasable(UnmaskedTextField(blank=True), to=_ERASED_FAILURE)
    failures = models.PositiveIntegerField(default=0)
    backlog = models.PositiveIntegerField(default=0)  # Paused threads, as the first sync found.
    backlog_read = models.PositiveIntegerField(default=0)
    failing_since = models.DateTimeField(null=True)
    # A digest of the blocked threads that the queue names. While it is blank, no page asks.
    blocked = permanent(models.CharField(max_length=64, blank=True, default=""))

    @staticmethod
    def erased_with(item: "Item") -> Q:
        return Q(inbox=item.inbox_id) & ~Q(failure="")


class Hint(models.Model):
    """A thread to read directly: a webhook named it, or the last try at reading it failed."""

    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="hints")
    thread_key = permanent(models.CharField(max_length=200))
    due_at = models.DateTimeField(default=timezone.now)
    failure = erasable(UnmaskedTextField(blank=True), to=_ERASED_FAILURE)
    failing_since = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["inbox", "thread_key"], name="one_hint_per_thread")
        ]

    @staticmethod
    def erased_with(item: "Item") -> Q:
        return Q(inbox=item.inbox_id, thread_key=item.thread.key) & ~Q(failure="")
