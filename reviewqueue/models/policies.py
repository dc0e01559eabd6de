from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower

from reviewqueue.models.fields import permanent
from reviewqueue.models.inboxes import Inbox


class Group(models.Model):
    """People whom a policy can name together. Being in one gives no right to an inbox."""

    name = permanent(models.CharField(max_length=60))
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="review_groups")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), name="one_group_per_name")]


class Policy(models.Model):
    inbox = models.ForeignKey(Inbox, models.CASCADE, related_name="policies")
    name = permanent(models.CharField(max_length=100))
    version = models.PositiveIntegerField(default=1)  # Moves with every change.
    definition = permanent(models.TextField())
    position = models.PositiveIntegerField(default=0, db_default=0)  # Only a file sets an order.

    class Meta:
        ordering = ["position", "id"]
        constraints = [
            models.UniqueConstraint(fields=["inbox", "name"], name="one_policy_per_name")
        ]


class WorkingHours(models.Model):
    """What a deadline can count. See policies/schedule.py."""

    inbox = models.OneToOneField(
        Inbox, models.CASCADE, primary_key=True, related_name="working_hours"
    )
    definition = permanent(models.TextField())


class Oversight(models.Model):
    """What policies have set in motion for an item. One that none has matched has no row."""

    class Automatic(models.TextChoices):
        DUE = "due"
        DONE = "done"
        DRY_RUN = "dry_run"  # It would have been decided.
        SPOT_CHECK = "spot_check"  # It was held back for a person.

    item = models.OneToOneField(
        "reviewqueue.Item", models.CASCADE, primary_key=True, related_name="oversight"
    )
    # The policies that the record last said apply, as "id:version" with commas between.
    applied = permanent(models.TextField(blank=True, default="", db_default=""))
    routed = models.BooleanField(default=False)  # After that, its assignment is people's affair.
    # The group whose approval is next.
    turn = permanent(models.CharField(max_length=60, blank=True))
    # Copies of the count, for the queue to show.
    approvals_needed = models.PositiveSmallIntegerField(default=0)
    approvals_given = models.PositiveSmallIntegerField(default=0)

    due_at = models.DateTimeField(null=True)  # Its earliest deadline.
    missed_at = models.DateTimeField(null=True, db_index=True)  # When it first missed one.
    # Someone took an answer back, perhaps to correct it. No default answer comes before this.
    spared_until = models.DateTimeField(null=True)

    automatic = permanent(models.CharField(max_length=16, choices=Automatic, blank=True))
    automatic_policy = models.ForeignKey(Policy, models.SET_NULL, null=True, related_name="+")

    wake_at = models.DateTimeField(null=True)  # When a worker has something to do for it.

    class Meta:
        indexes = [
            models.Index(fields=["wake_at"], condition=Q(wake_at__isnull=False), name="item_timer")
        ]


class Clock(models.Model):
    """One policy's deadline for one item. Each of its two steps is taken once."""

    item = models.ForeignKey(
        "reviewqueue.Item", models.CASCADE, related_name="clocks", db_index=False
    )
    policy = models.ForeignKey(Policy, models.CASCADE, related_name="+")
    started_at = models.DateTimeField()
    missed_at = models.DateTimeField(null=True)
    # The end of the claim that its default answer met. It waits for no later one.
    claim_ends_at = models.DateTimeField(null=True)
    default_tried = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "policy"], name="one_clock")]
