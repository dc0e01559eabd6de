import json

from django.db import models
from django.db.models import Exists, Q, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils import timezone

from reviewqueue.lib import jsontext, large_json
from reviewqueue.models.fields import UnmaskedTextField, erasable, permanent
from reviewqueue.models.inboxes import Inbox
from reviewqueue.models.workers import Leased
from reviewqueue.questions.model import Kind, Question, RawQuestion
from reviewqueue.questions.stored import question_to_json

ERASED = "Erased"
_ERASED_QUESTION = jsontext.dump(question_to_json(Question("erased", ERASED, (), recognised=False)))


class Thread(Leased):
    """Its row lock guards all its items, and its lease allows one sender."""

    inbox = models.ForeignKey(Inbox, models.PROTECT, related_name="threads")
    deployment = permanent(models.CharField(max_length=500))
    key = permanent(models.CharField(max_length=200))  # The deployment's id for it.
    graph = permanent(models.CharField(max_length=200, blank=True, db_index=True))
    assistant = permanent(models.CharField(max_length=200, blank=True))
    # Its listing when it was last read.
    stamp = permanent(models.CharField(max_length=100, blank=True))
    # Moves with every change, so that a read which began earlier is known to be stale.
    revision = models.PositiveBigIntegerField(default=0)
    # JSON: the finished steps that asking again would run again, as [[position, node], ...].
    finished_steps = erasable(models.TextField(default="[]"), to="[]")
    # Why it waits with nothing to answer: a Cause. See sync/blocked.py.
    blocked_by = permanent(models.CharField(max_length=32, blank=True, default=""))
    blocked_since = models.DateTimeField(null=True)
    # When its scheduled run starts, or when the queue stops naming its lost question.
    blocked_until = models.DateTimeField(null=True)
    # The thread that it is a copy of, where the server says.
    original_key = permanent(models.CharField(max_length=200, blank=True, default=""))
    # Under the server's own auth: who started its work, and who our answer ran as.
    started_as = erasable(UnmaskedTextField(blank=True, default=""))
    resumed_as = permanent(models.CharField(max_length=200, blank=True, default=""))

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["key", "deployment"], name="one_row_per_thread")
        ]
        indexes = [
            models.Index(
                fields=["inbox", "blocked_by"],
                condition=Q(blocked_since__isnull=False),
                name="thread_blocked",
            ),
            models.Index(
                fields=["inbox", "id"], condition=Q(resumed_as__gt=""), name="thread_resumed"
            ),
        ]

    @staticmethod
    def erased_with(item: "Item") -> Q:
        return Q(pk=item.thread_id) & ~Q(
            Exists(item.thread.items.filter(status__in=Item.UNFINISHED))
        )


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
    BEING_MASKED = "Being masked…"  # Its title, from a change of masks until it is masked again.

    inbox = models.ForeignKey(Inbox, models.PROTECT, related_name="items", db_index=False)
    thread = models.ForeignKey(Thread, models.PROTECT, related_name="items")
    status = permanent(models.CharField(max_length=16, choices=Status, default=Status.OPEN))
    priority = models.SmallIntegerField(default=0)
    asked_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now, db_index=True)
    closed_at = models.DateTimeField(null=True)  # When it last stopped being open.
    # The masking when it was stored.
    masked_with = permanent(models.CharField(max_length=32, blank=True))
    erased_at = models.DateTimeField(null=True)

    # This and the versions are digests of the payload, against which a guess can be tried.
    fingerprint = erasable(models.CharField(max_length=64))
    # Its generation: the newest run after which it is known to be still the same question.
    seen_after_run = permanent(models.CharField(max_length=200, blank=True))
    interrupt_id = permanent(models.CharField(max_length=200, blank=True))
    checkpoint_id = permanent(models.CharField(max_length=200, blank=True))
    parent_checkpoint_id = permanent(models.CharField(max_length=200, blank=True))
    # Its task's place in the graph.
    position = permanent(models.CharField(max_length=64, blank=True))
    repeated = models.BooleanField(default=False)  # Asked again once executed, or copied.
    copied = models.BooleanField(default=False)  # It came with a copy of another thread.
    once = models.BooleanField(default=False, db_default=False)  # Its approval must be spent.
    # The item of an identical call, whose tool may have run.
    repeat_of = models.BigIntegerField(null=True)
    jammed = models.BooleanField(default=False)  # The graph raised on an answer to it.
    contradicted = models.BooleanField(default=False)  # An effect went against its decision.
    # It needs attention although its status is final, until an admin closes it.
    flagged = models.BooleanField(default=False)

    dialect = permanent(models.CharField(max_length=40))
    recognised = models.BooleanField()
    version = erasable(models.CharField(max_length=64))

    title = erasable(models.CharField(max_length=300), to=ERASED)
    # Blank until a worker has come to an item that release 0.1 stored.
    asked_headline = erasable(models.CharField(max_length=300, blank=True, default=""))
    summary = erasable(models.CharField(max_length=300, blank=True))
    # Those of an edit that waits for approval or was sent. See items/headlines.py.
    edited_headline = erasable(models.CharField(max_length=300, blank=True, default=""))
    edited_summary = erasable(models.CharField(max_length=300, blank=True, default=""))
    note = erasable(UnmaskedTextField(blank=True))  # Why it has this status, or cannot be answered.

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
            models.Index(fields=["fingerprint"], name="item_fingerprint"),  # For a copy's original.
            models.Index(fields=["inbox"], condition=Q(flagged=True), name="item_flagged"),
            models.Index(
                fields=["inbox"], condition=Q(contradicted=True), name="item_contradicted"
            ),
        ]

    @property
    def headline(self) -> str:
        return self.edited_headline or self.asked_headline or self.title

    @property
    def current_summary(self) -> str:
        return self.edited_summary or self.summary

    @staticmethod
    def erased_with(item: "Item") -> Q:
        return Q(pk=item.pk)


def headline_column(item: str = "") -> Coalesce:
    """`Item.headline` in a query. Give the path to the item, such as "item__"."""
    written = (NullIf(f"{item}{name}_headline", Value("")) for name in ("edited", "asked"))
    return Coalesce(*written, f"{item}title")


class ItemContent(models.Model):
    """The bulky, erasable side of an item. Every text is JSON."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="content")
    kind = permanent(models.CharField(max_length=16))
    node = permanent(models.CharField(max_length=200, blank=True))
    payload = erasable(UnmaskedTextField(), to="null")
    response_schema = erasable(UnmaskedTextField(default="null"), to="null")
    # The run's and the thread's short, plain values.
    metadata = erasable(UnmaskedTextField(default="{}"), to="{}")
    # The keys that were left out of those, each with the cause.
    dropped_metadata = erasable(UnmaskedTextField(default="{}", db_default="{}"), to="{}")
    # What each mask in its question stands for.
    masks = erasable(UnmaskedTextField(default="[]"), to="[]")
    # Sentences that a reviewer is shown before deciding.
    warnings = erasable(UnmaskedTextField(default="[]"), to="[]")
    # The names of the tool calls that ending its thread would leave with no result.
    open_tool_calls = erasable(UnmaskedTextField(default="[]"), to="[]")
    question = erasable(models.TextField(), to=_ERASED_QUESTION)
    # The descriptions as HTML: the question's, then each part's.
    rendered = erasable(models.TextField(), to='[""]')
    # For each part, the view of its action, or null. See items/action_views.py.
    views = erasable(models.TextField(default="[]"), to="[]")

    def asked(self) -> RawQuestion:
        return RawQuestion(
            large_json.load(self.payload.real()),
            json.loads(self.response_schema.real()),
            self.node,
            Kind(self.kind),
        )

    asked.alters_data = True  # type: ignore[attr-defined]  # So no template can call it.

    @staticmethod
    def erased_with(item: "Item") -> Q:
        return Q(item=item)


class Tally(models.Model):
    """A change in the number of items. See queue/counters.py. An id of 0 is nobody."""

    inbox_id = models.BigIntegerField()
    status = permanent(models.CharField(max_length=16))
    assignee_id = models.BigIntegerField()
    group_id = models.BigIntegerField()
    change = models.IntegerField()
    folded = models.BooleanField(db_default=False)
