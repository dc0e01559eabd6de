from django.db import models

from reviewqueue.models.fields import permanent


class Leased(models.Model):
    """A row that one worker at a time attends to. Every write checks the token."""

    lease = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)

    class Meta:
        abstract = True


class Heartbeat(models.Model):
    worker = permanent(models.CharField(max_length=200, primary_key=True))
    seen_at = models.DateTimeField()
    # The state of its connection to Slack.
    slack = permanent(models.TextField(blank=True, default="", db_default=""))
