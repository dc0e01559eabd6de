from django.db import models
from django.utils import timezone

from reviewqueue.models.audit import Content
from reviewqueue.models.fields import permanent
from reviewqueue.models.inboxes import Inbox


class StartedRun(models.Model):
    """The first run of a thread at an AG-UI endpoint. Its later runs are deliveries."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"  # Once this is committed, it is never sent again.
        PAUSED = "paused"
        FINISHED = "finished"
        NOT_SENT = "not_sent", "Not sent"
        FAILED = "failed"
        UNKNOWN = "unknown"

    inbox = models.ForeignKey(Inbox, models.PROTECT, related_name="+", db_index=False)
    thread_key = permanent(models.CharField(max_length=200))
    status = permanent(
        models.CharField(max_length=16, choices=Status, default=Status.WAITING, db_index=True)
    )
    actor = permanent(models.CharField(max_length=200))
    # Its input, and why it ended as it did. Audit events digest these erasable rows.
    request = models.OneToOneField(Content, models.PROTECT, related_name="+")
    outcome = models.OneToOneField(Content, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    heard_at = models.DateTimeField(null=True)  # When its worker last said that it still listens.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["inbox", "thread_key"],
                condition=~models.Q(status="not_sent"),
                name="one_start_per_thread",
            )
        ]
