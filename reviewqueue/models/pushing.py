from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviewqueue.models.decisions import Delivery
from reviewqueue.models.fields import UnmaskedTextField, erasable, permanent
from reviewqueue.models.inboxes import Inbox
from reviewqueue.models.items import Item, Thread


class PushedQuestion(models.Model):
    """What a deployment would remember, for an agent that cannot be asked what it waits on."""

    class Use(models.TextChoices):
        """What has become of its answer. See push/spending.py."""

        UNTRACKED = ""  # It was not pushed with `once`, and nobody has spent it.
        UNSPENT = "unspent"
        SPENT = "spent"  # The tool may have run.
        REPORTED = "reported"
        UNUSED = "unused"  # It expired, or was no approval.
        VOID = "void"

    inbox = models.ForeignKey(Inbox, models.PROTECT, related_name="+", db_index=False)
    thread = models.ForeignKey(Thread, models.PROTECT, related_name="pushed_questions")
    asker = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    # Made up by us. Its item has it.
    interrupt_id = permanent(models.CharField(max_length=32, unique=True))
    # These outlive erasure, so that a question pushed again is never taken for a new one.
    key_digest = permanent(models.CharField(max_length=64))
    digest = permanent(models.CharField(max_length=64))
    key = erasable(UnmaskedTextField())
    # JSON. Blank once the agent no longer waits on it.
    posed = erasable(UnmaskedTextField(blank=True))
    waiting = models.BooleanField(default=True)
    # A request of this delivery has left, and may have been acted on.
    offered_in = models.ForeignKey(Delivery, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)  # When it stopped waiting.
    use = permanent(models.CharField(max_length=16, choices=Use, default="", db_default=""))
    # A digest of the nonce.
    spent_with = permanent(models.CharField(max_length=64, default="", db_default=""))

    class Meta:
        indexes = [
            models.Index(fields=["closed_at"], condition=Q(use="unspent"), name="pushed_unspent"),
            models.Index(
                fields=["inbox", "key_digest"], condition=Q(use__gt=""), name="pushed_once"
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["inbox", "digest"], name="one_row_per_push"),
            models.UniqueConstraint(
                fields=["inbox", "key_digest"],
                condition=Q(waiting=True),
                name="one_waiting_question_per_key",
            ),
        ]

    @staticmethod
    def erased_with(item: Item) -> Q:
        return Q(thread=item.thread_id, interrupt_id=item.interrupt_id)


class PushedRun(models.Model):
    """Answers that were handed over together. Delivery judges by these as it does by runs."""

    thread = models.ForeignKey(Thread, models.PROTECT, related_name="pushed_runs")
    markers = permanent(models.TextField())  # JSON: those of its decisions.
    answered = permanent(models.TextField())  # JSON: the interrupt ids of its questions.
    created_at = models.DateTimeField(default=timezone.now)


class PushCount(models.Model):
    """How much one account has pushed to one inbox. The inbox's lock guards it."""

    class Limit(models.TextChoices):
        """Each is a field of Inbox."""

        RATE = "pushes_per_hour"
        OPEN = "max_open_items"

    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="+", db_index=False)
    asker = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False
    )
    hour_began_at = models.DateTimeField(default=timezone.now)
    in_hour = models.PositiveIntegerField(default=0)
    # Each push adds one. Its open items are counted only when this reaches their limit.
    open_at_most = models.PositiveIntegerField(default=0)
    # What admins were last told of: the limit, its value then, and the latest refusal, roughly.
    limit = permanent(models.CharField(max_length=16, choices=Limit, blank=True))
    limit_value = models.PositiveIntegerField(default=0)
    refused_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["inbox", "asker"], name="one_push_count")]
