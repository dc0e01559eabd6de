import json

from django.db import models
from django.db.models import Q

from reviewqueue.models.fields import OnErase, erasable, permanent
from reviewqueue.models.inboxes import Inbox
from reviewqueue.models.items import Item


class Workflow(models.Model):
    """An inbox's waiting stages, badges and progress bar. Most inboxes never get a row."""

    inbox = models.OneToOneField(Inbox, models.CASCADE, primary_key=True, related_name="workflow")
    definition = permanent(models.TextField())  # JSON, as questions/workflow.py reads it.


class Badge(models.Model):
    """The value of one of the inbox's chosen keys. It is stored masked."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="badges", db_index=False)
    key = permanent(models.CharField(max_length=100))
    value = erasable(models.CharField(max_length=100), to=OnErase.DELETE_ROW)
    # JSON: the progress bar's steps, if the value is one. Here, so that a row needs no query.
    steps = permanent(models.TextField(default="[]"))

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["item", "key"], name="one_badge_per_key")]
        indexes = [models.Index(fields=["key", "value", "item"], name="badge_by_value")]

    @property
    def step_names(self) -> list[str]:
        return list(json.loads(self.steps))

    @property
    def step(self) -> int:
        """Counted from 1. It is 0 for a badge with no progress bar."""
        names = self.step_names
        return names.index(self.value) + 1 if self.value in names else 0

    @staticmethod
    def erased_with(item: Item) -> Q:
        return Q(item=item)
