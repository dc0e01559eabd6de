from django.conf import settings
from django.db import models
from django.db.models import Q

from reviewqueue.models.decisions import Decision
from reviewqueue.models.fields import erasable
from reviewqueue.models.items import Item


class BulkResult(models.Model):
    """What one bulk decision did with one item. Posting it again finds this, and does nothing."""

    key = models.UUIDField()  # Of the confirmation that was posted.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False
    )
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    decision = models.OneToOneField(Decision, models.CASCADE, null=True, related_name="bulk")
    obstacle = erasable(models.TextField(blank=True))

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["user", "key", "item"], name="one_bulk_result")
        ]

    @staticmethod
    def erased_with(item: Item) -> Q:
        return Q(item=item)
