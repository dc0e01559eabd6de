import json
from typing import TYPE_CHECKING, Any, NoReturn

from django.db import models
from django.db.models import Q

from reviewqueue.lib import large_json
from reviewqueue.models.fields import UnmaskedTextField, erasable, permanent

if TYPE_CHECKING:
    from reviewqueue.models.items import Item


class Content(models.Model):
    """What an agent or a person wrote. The chain holds only its salted digest, so it can go."""

    salt = erasable(models.CharField(max_length=32, blank=True))
    text = erasable(UnmaskedTextField(blank=True))  # JSON; blank once erased.
    digest = permanent(models.CharField(max_length=64))

    def read(self) -> dict[str, Any]:
        return large_json.load(self.text.real()) if self.text else {}

    read.alters_data = True  # type: ignore[attr-defined]  # So no template can call it.

    @staticmethod
    def erased_with(item: "Item") -> Q:
        return Q(pk__in=item.events.values("content"))


class AuditHead(models.Model):
    """The one row that every append locks, so that the chain cannot fork."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    sequence = models.PositiveBigIntegerField(default=0)
    hash = permanent(models.CharField(max_length=64, blank=True))

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_audit_head")]


class Permanent(Exception):
    def __init__(self) -> None:
        super().__init__("An audit event cannot be changed or deleted. Record another one.")


class AppendOnly(models.QuerySet["AuditEvent"]):
    def update(self, **changes: Any) -> NoReturn:
        raise Permanent

    def delete(self) -> NoReturn:
        raise Permanent


class AuditEvent(models.Model):
    sequence = models.PositiveBigIntegerField(primary_key=True)
    body = permanent(models.TextField())  # JSON. This very text is what was hashed.
    hash = permanent(models.CharField(max_length=64))
    content = models.ForeignKey(Content, models.PROTECT, null=True, related_name="+")

    # Copies from the body, to filter by.
    at = models.DateTimeField(db_index=True)
    kind = permanent(models.CharField(max_length=40))
    actor = permanent(models.CharField(max_length=200))
    inbox = models.ForeignKey(
        "reviewqueue.Inbox", models.PROTECT, null=True, related_name="+", db_index=False
    )
    item = models.ForeignKey("reviewqueue.Item", models.PROTECT, null=True, related_name="events")

    objects = AppendOnly.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["kind", "-sequence"], name="event_by_kind"),
            models.Index(fields=["actor", "-sequence"], name="event_by_actor"),
            models.Index(fields=["inbox", "-sequence"], name="event_by_inbox"),
        ]

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            raise Permanent
        options["force_insert"] = True
        super().save(**options)

    def delete(self, *args: Any, **options: Any) -> NoReturn:
        raise Permanent

    def facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = json.loads(self.body)["facts"]
        return facts
