import json
import uuid
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Case, Exists, OuterRef, Q, Value, When
from django.utils import timezone
from django.utils.functional import cached_property

from reviewqueue.models.audit import Content
from reviewqueue.models.fields import UnmaskedTextField, erasable, permanent
from reviewqueue.models.inboxes import Inbox
from reviewqueue.models.items import Item, Thread
from reviewqueue.questions.model import Tone

_LABEL_BY_TONE = Case(
    When(tone=Tone.YES, then=Value("Approved")),
    When(tone=Tone.NO, then=Value("Refused")),
    default=Value("Answered"),
)
LONGEST_LABEL = 60
ERASED_ACTION = "(erased)"
VIA_POLICY = "policy"
VIA_SLACK = "slack"
BY_POLICY = Q(via=VIA_POLICY)


def effect_outcomes(effects: str) -> list[str | None]:
    """From a decision's `effects`: one for each part, or none at all."""
    return [each and each["outcome"] for each in json.loads(effects)]


class DecisionQuerySet(models.QuerySet["Decision"]):
    def counted(self) -> Self:
        """Neither taken back nor overtaken. Clearing up after a graph's error judges no action."""
        action = Decision.Action
        judges = Q(action=action.ANSWER) | Q(action=action.END_THREAD, item__jammed=False)
        return self.filter(judges).exclude(outcome=Decision.Outcome.NOT_SENT)

    def concluding(self) -> Self:
        """People's decisions that closed their items: of several approvals, only the last."""
        last = self.counted().filter(completed_by=None).exclude(outcome=Decision.Outcome.COLLECTING)
        # One that failed or was in doubt can be reopened, and the item must still count once.
        stands = ~Q(outcome__in=[Decision.Outcome.FAILED, Decision.Outcome.UNKNOWN])
        later = Decision.objects.counted().filter(item=OuterRef("item"), pk__gt=OuterRef("pk"))
        return last.filter(stands | ~Exists(later)).exclude(BY_POLICY)


class Decision(models.Model):
    class Action(models.TextChoices):
        ANSWER = "answer"
        END_THREAD = "end_thread"
        ASK_AGAIN = "ask_again"

    class Outcome(models.TextChoices):
        COLLECTING = "collecting", "Waiting for other approvals"
        PENDING = "pending", "On its way"
        DELIVERED = "delivered"
        NOT_SENT = "not_sent", "Not sent"
        FAILED = "failed"
        UNKNOWN = "unknown"

    class Verdict(models.TextChoices):
        """Answers in a word."""

        ACCEPTED = "accepted"  # Every part, unchanged.
        EDITED = "edited"  # Every part, and some with changed arguments.
        REFUSED = "refused"  # Every part.
        OTHER = "other"

    item = models.ForeignKey(Item, models.PROTECT, related_name="decisions")
    inbox = models.ForeignKey(Inbox, models.PROTECT, related_name="decisions")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    actor = permanent(models.CharField(max_length=200))
    via = permanent(models.CharField(max_length=16))
    action = permanent(models.CharField(max_length=16, choices=Action))
    # The question as shown, the answers and the value to send. The audit event digests this row.
    content = models.OneToOneField(Content, models.PROTECT, related_name="+")
    # Travels with every attempt to send this decision, so that any of them is recognised.
    marker = models.UUIDField(default=uuid.uuid4)
    outcome = permanent(models.CharField(max_length=16, choices=Outcome, default=Outcome.PENDING))
    unread_outcome = models.BooleanField(default=False)  # Bad news that its author has not seen.
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    firm_at = models.DateTimeField(default=timezone.now)  # When its time to undo is over.
    version = erasable(models.CharField(max_length=64, blank=True))  # Of the form that it answered.
    # For an earlier approval: the last one, whose delivery carries both and whose outcome it has.
    completed_by = models.ForeignKey("self", models.PROTECT, null=True, related_name="completes")
    # What this person did to what they saw. Release 0.1 kept the item's verdict here.
    verdict = permanent(models.CharField(max_length=16, choices=Verdict, default=Verdict.OTHER))
    # The value that it sends, against what the agent asked. It includes other people's edits.
    item_verdict = permanent(
        models.CharField(max_length=16, choices=Verdict, default=Verdict.OTHER)
    )
    # Masked. Where it sends edited arguments, lists show these in place of the item's.
    headline = erasable(models.CharField(max_length=300, blank=True, default=""))
    summary = erasable(models.CharField(max_length=300, blank=True, default=""))
    # The one of its inbox's reasons that was picked, as it was worded then.
    reason_label = permanent(models.CharField(max_length=LONGEST_LABEL, blank=True, default=""))
    seconds_on_screen = models.FloatField(null=True)  # As the browser reported it.
    in_bulk = models.BooleanField(null=True)  # Release 0.1 did not record it.
    # JSON: for each part, null or its effect's outcome and whether that is final.
    effects = permanent(models.TextField(default="[]"))
    # The tools' results, and the sentences for any contradiction. An audit event digests this row.
    effects_content = models.ForeignKey(
        Content, models.PROTECT, null=True, related_name="+", db_index=False
    )
    contradicted = models.BooleanField(default=False)

    objects = DecisionQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["actor", "-id"], name="decision_by_actor"),
            models.Index(fields=["outcome", "-id"], name="decision_by_outcome"),
            models.Index(fields=["user"], condition=Q(unread_outcome=True), name="decision_unread"),
        ]

    @cached_property
    def labels(self) -> list[str]:
        return [each.label for each in self.chosen.all()]

    @staticmethod
    def erased_with(item: Item) -> Q:
        return Q(item=item)


class Chosen(models.Model):
    """A choice that a decision made, for history to list and filter by."""

    decision = models.ForeignKey(Decision, models.PROTECT, related_name="chosen")
    choice = erasable(models.CharField(max_length=100), to="erased")
    label = erasable(models.CharField(max_length=100), to=_LABEL_BY_TONE)
    tone = permanent(models.CharField(max_length=8))

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["choice", "-decision"], name="chosen_by_choice")]

    @staticmethod
    def erased_with(item: Item) -> Q:
        return Q(decision__item=item, decision__action=Decision.Action.ANSWER)


class DecidedPart(models.Model):
    """What a decision did with one part of its item, for figures and examples."""

    decision = models.ForeignKey(Decision, models.PROTECT, related_name="parts", db_index=False)
    position = models.PositiveIntegerField()
    action = erasable(models.CharField(max_length=100, blank=True), to=ERASED_ACTION)  # Masked.
    verdict = permanent(models.CharField(max_length=16, choices=Decision.Verdict))
    item_verdict = permanent(models.CharField(max_length=16, choices=Decision.Verdict))
    # The decision's, if it is a reason for what was done with this part.
    reason_label = permanent(models.CharField(max_length=LONGEST_LABEL, blank=True, default=""))

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["decision", "position"], name="one_row_per_part")
        ]

    @staticmethod
    def erased_with(item: Item) -> Q:
        return Q(decision__item=item)


class DecisionPolicy(models.Model):
    """A policy that applied to a decision, for history to filter by."""

    decision = models.ForeignKey(Decision, models.PROTECT, related_name="policies")
    policy_id = models.BigIntegerField()  # No foreign key: the row outlives the policy.

    class Meta:
        indexes = [models.Index(fields=["policy_id", "-decision"], name="decision_by_policy")]


class Delivery(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"  # Nothing has reached the graph.
        SENDING = "sending"  # A request may have left.
        SENT = "sent"  # Its run exists, and has not been judged.
        DELIVERED = "delivered"
        NOT_SENT = "not_sent"
        FAILED = "failed"
        UNKNOWN = "unknown"

    IN_FLIGHT = (State.SENDING, State.SENT)
    LIVE = (State.WAITING, *IN_FLIGHT)

    decision = models.ForeignKey(Decision, models.PROTECT, related_name="deliveries")
    item = models.ForeignKey(Item, models.PROTECT, related_name="deliveries")
    thread = models.ForeignKey(Thread, models.PROTECT, related_name="deliveries")
    state = permanent(models.CharField(max_length=16, choices=State, default=State.WAITING))
    not_before = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True)  # When a worker looks next; never, once settled.
    attempts = models.PositiveIntegerField(default=0)
    sent_at = models.DateTimeField(null=True)
    # Since when a reachable server has shown no trace of the request.
    missing_since = models.DateTimeField(null=True)
    # JSON: where each subgraph stood when the thread was verified, as [[namespace, checkpoint]].
    subgraphs = permanent(models.TextField(default="[]"))
    run_id = permanent(models.CharField(max_length=200, blank=True))
    # The checkpoint made to ask again.
    copy_id = permanent(models.CharField(max_length=200, blank=True))
    # Another client changed the thread between the check and the send.
    raced = models.BooleanField(default=False)
    cause = erasable(UnmaskedTextField(blank=True))  # May quote a graph's error.
    # JSON: the ids of the tool calls that its parts are about, if any were found.
    tool_calls = erasable(models.TextField(blank=True))
    awaits_effects = models.BooleanField(default=False)  # A later run may still show some.
    effects_due_at = models.DateTimeField(null=True)  # When to read them, once it is settled.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["item"],
                condition=Q(state__in=["waiting", "sending", "sent"]),
                name="one_live_delivery_per_item",
            ),
            models.CheckConstraint(
                condition=Q(due_at__isnull=False) | ~Q(state__in=["waiting", "sending", "sent"]),
                name="live_delivery_is_never_forgotten",
            ),
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="delivery_due"),
            models.Index(
                fields=["effects_due_at"],
                condition=Q(effects_due_at__isnull=False),
                name="delivery_effects_due",
            ),
        ]

    @staticmethod
    def erased_with(item: Item) -> Q:
        return Q(item=item)
