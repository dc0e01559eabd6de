"""None of these hold an agent's words: an item's title is read each time a message is sent."""

import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviewqueue.models.decisions import Decision
from reviewqueue.models.fields import permanent
from reviewqueue.models.inboxes import Inbox
from reviewqueue.models.items import Item
from reviewqueue.models.policies import Group
from reviewqueue.models.workers import Leased


class Channel(Leased):
    """Somewhere to tell people: an inbox's, or one person's own. Its lease allows one sender."""

    class Kind(models.TextChoices):
        APPRISE = "apprise", "Email or chat"
        WEBHOOK = "webhook", "Signed webhook"
        SLACK = "slack", "Slack app"

    inbox = models.ForeignKey(Inbox, models.CASCADE, null=True, related_name="channels")
    name = permanent(models.CharField(max_length=60))
    kind = permanent(models.CharField(max_length=16, choices=Kind))
    scheme = permanent(models.CharField(max_length=32))  # All that is ever shown of its URL.
    sealed_url = permanent(models.TextField())
    sealed_secret = permanent(models.TextField(blank=True))
    occasions = permanent(models.CharField(max_length=100))  # Separated by spaces.
    # Apart from the two below, so that a channel whose group is removed does not hear everything.
    only_assigned = models.BooleanField(default=False)
    assignee = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    group = models.ForeignKey(Group, models.SET_NULL, null=True, related_name="+")
    # The row stays: deleting it would abort any transaction that is noting something for it.
    removed_at = models.DateTimeField(null=True)

    # A person's own has these in place of an inbox, a kind and a URL. Off is `removed_at`.
    person = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="own_channels"
    )
    way = permanent(models.CharField(max_length=16, blank=True, default=""))
    is_digest = models.BooleanField(default=False)
    digest_hour = models.PositiveSmallIntegerField(default=8)
    time_zone = permanent(models.CharField(max_length=64, default="UTC"))

    sent_at = models.DateTimeField(null=True)
    failure = permanent(models.TextField(blank=True))
    given_up_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["inbox", "name"], condition=Q(removed_at=None), name="one_channel_per_name"
            ),
            models.UniqueConstraint(fields=["person", "way"], name="one_channel_per_way"),
        ]


class Message(models.Model):
    """The notices that a channel is being told together. Deleted once sent or given up on."""

    channel = models.OneToOneField(Channel, models.CASCADE, related_name="message")
    key = models.UUIDField(default=uuid.uuid4)
    made_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)


class Notice(models.Model):
    """Something that happened to an item, which a channel has yet to be told."""

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="notices")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    occasion = permanent(models.CharField(max_length=16))
    decision = models.ForeignKey(
        Decision, models.CASCADE, null=True, related_name="+", db_index=False
    )
    # It waits until then: for a digest to be due, or a decision's time to undo to be over.
    noted_at = models.DateTimeField()
    # For a delegate: the absent person whom it concerns.
    in_place_of = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+", db_index=False
    )
    message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="notices")
