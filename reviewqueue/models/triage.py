from django.conf import settings
from django.db import models
from django.db.models import Q

from reviewqueue.models.fields import OnErase, erasable, permanent
from reviewqueue.models.items import Item


class Handling(models.Model):
    """Who has an item, and until when it is put aside. Most items never get a row."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="handling")
    assignee = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    group = models.ForeignKey("reviewqueue.Group", models.SET_NULL, null=True, related_name="+")
    # Once it has been escalated to another: the group whose approval is next.
    kept_for = models.ForeignKey("reviewqueue.Group", models.SET_NULL, null=True, related_name="+")
    # Whose it is, while they are away. The assignee stands in for them, or else nobody does.
    covering_for = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    claimer = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    claimed_until = models.DateTimeField(null=True, db_index=True)
    snoozed_until = models.DateTimeField(null=True, db_index=True)


class Presence(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="presences", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "user"], name="one_presence")]


class SavedView(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = permanent(models.CharField(max_length=60))
    query = permanent(models.TextField())

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="one_view_per_name")]


class Words(models.Model):
    """An item's searchable words.

    Its full-text index is made in a migration. On SQLite that rests on triggers, which any
    migration that alters this table must make again.
    """

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="words")
    text = erasable(models.TextField(), to=OnErase.DELETE_ROW)

    @staticmethod
    def erased_with(item: Item) -> Q:
        return Q(item=item)


class NamedAction(models.Model):
    """An action that an item asks about, to filter by."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="actions")
    name = erasable(models.CharField(max_length=100), to=OnErase.DELETE_ROW)

    class Meta:
        indexes = [models.Index(fields=["name", "item"], name="action_by_name")]

    @staticmethod
    def erased_with(item: Item) -> Q:
        return Q(item=item)
