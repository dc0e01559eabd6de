from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviewqueue.models.workers import Leased
from reviewqueue.sources.kinds import DEFAULT_KIND, KINDS, SourceKind

LONGEST_UNDO_SECONDS = 60


class Inbox(models.Model):
    slug = models.SlugField(max_length=50, db_index=False)
    name = models.CharField(max_length=100)
    kind = models.CharField(
        max_length=16,
        choices=[(each.name, each.label) for each in KINDS.values()],
        default=DEFAULT_KIND,
    )
    url = models.CharField(max_length=500, blank=True)
    # The URL, the same however it was spelled. An inbox that takes pushes has a name of its own.
    deployment = models.CharField(max_length=500)
    graph = models.CharField(max_length=200, blank=True)  # A graph or an assistant; blank is all.
    sealed_credentials = models.TextField(blank=True)
    sealed_hook_secret = models.TextField(blank=True)
    callback_url = models.CharField(max_length=500, blank=True)
    callback_body = models.TextField(blank=True)  # CEL. Blank is the default body.
    callback_end_body = models.TextField(blank=True)
    callback_deduplicates = models.BooleanField(null=True)  # None goes by the body.
    sealed_signing_secrets = models.TextField(blank=True)
    paused = models.BooleanField(default=False)
    send_strings = models.BooleanField(default=False)
    reviewers_may_end = models.BooleanField(default=True)
    # How long a decision made in the browser is held before it is sent.
    undo_seconds = models.PositiveSmallIntegerField(default=3)
    masking = models.TextField(blank=True)  # JSON: what is masked. See privacy/settings.py.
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
    def source_kind(self) -> SourceKind:
        return KINDS[self.kind]

    @property
    def address(self) -> str:
        """Where its requests go, with its key and headers."""
        return self.url or self.callback_url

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
    role = models.CharField(max_length=16, choices=Role, default=Role.REVIEWER)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["inbox", "user"], name="one_membership")]


class OldId(models.Model):
    """An inbox's id in Agent Inbox, which its links carry. Each browser made up its own."""

    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="old_ids")
    key = models.CharField(max_length=300, unique=True)


class Rule(models.Model):
    """Rules are tried oldest first."""

    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="rules")
    name = models.CharField(max_length=200)
    definition = models.TextField()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["inbox", "name"], name="one_rule_per_name")]


class Sync(Leased):
    """How far an inbox is mirrored. Apart from Inbox, so a worker never overwrites an admin."""

    inbox = models.OneToOneField(Inbox, models.CASCADE, primary_key=True, related_name="sync")
    due_at = models.DateTimeField(default=timezone.now)
    sweep_due_at = models.DateTimeField(default=timezone.now)
    newest = models.TextField(default="{}")  # JSON: the top of the last listing, id to stamp.
    watched_at = models.DateTimeField(null=True)
    synced_at = models.DateTimeField(null=True)
    failure = models.TextField(blank=True)
    failures = models.PositiveIntegerField(default=0)
    backlog = models.PositiveIntegerField(default=0)  # Paused threads, as the first sync found.
    backlog_read = models.PositiveIntegerField(default=0)
    failing_since = models.DateTimeField(null=True)


class Hint(models.Model):
    """A thread to read directly: a webhook named it, or the last try at reading it failed."""

    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="hints")
    thread_key = models.CharField(max_length=200)
    due_at = models.DateTimeField(default=timezone.now)
    failure = models.TextField(blank=True)
    failing_since = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["inbox", "thread_key"], name="one_hint_per_thread")
        ]
