from django.db import models

from reviewqueue.models.inboxes import Inbox


class Privacy(models.Model):
    """An inbox's settings for personal data, besides Inbox.masking. Most inboxes have no row."""

    inbox = models.OneToOneField(Inbox, models.CASCADE, primary_key=True, related_name="privacy")
    allow_reveal = models.BooleanField(default=True)
    retention_days = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(retention_days__gte=1), name="retention_is_a_day_or_more"
            )
        ]


class Residue(models.Model):
    """An erasure whose bytes may still be in SQLite's search index or write-ahead log."""
