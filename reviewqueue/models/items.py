import json

from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviewqueue.models.inboxes import Inbox
from reviewqueue.models.workers import Leased
from reviewqueue.questions.model import Kind, RawQuestion


class Thread(Leased):
    """Its row lock guards all its items, and its lease allows one sender."""

    inbox = models.ForeignKey(Inbox, models.PROTECT, related_name="threads")
    deployment = models.CharField(max_length=500)
    key = models.CharField(max_length=200)  # The deployment's id for it.
    graph = models.CharField(max_length=200, blank=True, db_index=True)
    assistant = models.CharField(max_length=200, blank=True)
    stamp = models.CharField(max_length=100, blank=True)  # Its listing when it was last read.
    # Moves with every change, so that a read which began earlier is known to be stale.
    revision = models.PositiveBigIntegerField(default=0)
    # JSON: the finished steps that asking again would run again, as [[position, node], ...].
    finished_steps = models.TextField(default="[]")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["key", "deployment"], name="one_row_per_thread")
        ]


class Item(models.Model):
    """One question. It never changes: another question is another item."""

    class Status(models.TextChoices):
        OPEN = "open"
        DECIDED = "decided"
        DELIVERED = "delivered"
        SUPERSEDED = "superseded"
        DISMISSED = "dismissed"
        FAILED = "failed"
        UNKNOWN = "unknown"

    UNFINISHED = (Status.OPEN, Status.DECIDED, Status.FAILED, Status.UNKNOWN)

    inbox = models.ForeignKey(Inbox, models.PROTECT, related_name="items", db_index=False)
    thread = models.ForeignKey(Thread, models.PROTECT, related_name="items")
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    priority = models.SmallIntegerField(default=0)
    asked_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now, db_index=True)
    closed_at = models.DateTimeField(null=True)  # When it last stopped being open.
    masked_with = models.CharField(max_length=32, blank=True)  # The masking when it was stored.
    erased_at = models.DateTimeField(null=True)

    fingerprint = models.CharField(max_length=64)
    # Its generation: the newest run after which it is known to be still the same question.
    seen_after_run = models.CharField(max_length=200, blank=True)
    interrupt_id = models.CharField(max_length=200, blank=True)
    checkpoint_id = models.CharField(max_length=200, blank=True)
    parent_checkpoint_id = models.CharField(max_length=200, blank=True)
    position = models.CharField(max_length=64, blank=True)  # Its task's place in the graph.
    repeated = models.BooleanField(default=False)  # Asked again after it had been executed.
    jammed = models.BooleanField(default=False)  # The graph raised on an answer to it.

    dialect = models.CharField(max_length=40)
    recognised = models.BooleanField()
    version = models.CharField(max_length=64)

    # These three hold an agent's words, so they are erasable.
    title = models.CharField(max_length=300)
    summary = models.CharField(max_length=300, blank=True)
    note = models.TextField(blank=True)  # Why it has this status, or cannot be answered.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["thread", "fingerprint"],
                condition=Q(status__in=["open", "decided"]),
                name="one_live_item_per_question",
            )
        ]
        indexes = [
            # These two end in the inbox, so that other people's items are skipped unread.
            models.Index(
                fields=["status", "-priority", "asked_at", "id", "inbox"], name="item_queue"
            ),
            models.Index(fields=["status", "asked_at", "id", "inbox"], name="item_by_age"),
            models.Index(
                fields=["inbox", "status", "-priority", "asked_at", "id"], name="item_inbox_queue"
            ),
        ]


class ItemContent(models.Model):
    """The bulky, erasable side of an item. Every text is JSON."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="content")
    kind = models.CharField(max_length=16)
    node = models.CharField(max_length=200, blank=True)
    payload = models.TextField()
    response_schema = models.TextField(default="null")
    metadata = models.TextField(default="{}")  # The run's and the thread's short, plain values.
    masks = models.TextField(default="[]")  # What each mask in its question stands for.
    question = models.TextField()
    rendered = models.TextField()  # The descriptions as HTML: the question's, then each part's.

    def asked(self) -> RawQuestion:
        return RawQuestion(
            json.loads(self.payload), json.loads(self.response_schema), self.node, Kind(self.kind)
        )


class Tally(models.Model):
    """A change in the number of items. See queue/counters.py. An id of 0 is nobody."""

    inbox_id = models.BigIntegerField()
    status = models.CharField(max_length=16)
    assignee_id = models.BigIntegerField()
    group_id = models.BigIntegerField()
    change = models.IntegerField()
    folded = models.BooleanField(db_default=False)
