from django.db import models
from django.utils import timezone

from reviewqueue.models.fields import permanent
from reviewqueue.models.inboxes import Inbox
from reviewqueue.models.items import Item


class Change(models.Model):
    """A change of settings that has not reached all its items yet. See items/backlog.py."""

    class Kind(models.TextChoices):
        RULES = "rules", "Applying the rules"
        VIEWS = "views", "Redrawing actions"
        POLICIES = "policies", "Applying the policies"
        BADGES = "badges", "Updating badges"
        MASKS = "masks", "Updating masks"
        MOVE = "move", "Taking in items from another inbox"
        CLOSE = "close", "Closing items"
        UPGRADE = "upgrade", "Updating items after an upgrade"

    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="+")
    kind = permanent(models.CharField(max_length=16, choices=Kind))
    total = models.PositiveIntegerField(default=0)
    made_at = models.DateTimeField(default=timezone.now)
    # Who made it. The record names them for what it does to each item.
    actor = permanent(models.CharField(max_length=200))
    via = permanent(models.CharField(max_length=16))
    user_id = models.BigIntegerField(null=True)


class PendingItem(models.Model):
    """An item that a change has yet to reach."""

    change = models.ForeignKey(Change, models.DO_NOTHING, related_name="pending")
    item = models.ForeignKey(Item, models.CASCADE, related_name="pending")
    failed_at = models.DateTimeField(null=True)
