from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from reviewqueue.models.fields import permanent


class Absences(models.QuerySet["Absence"]):
    def unfinished(self) -> "Absences":
        return self.filter(Q(ends_at=None) | Q(ends_at__gt=timezone.now()))

    def current(self) -> "Absences":
        return self.unfinished().filter(starts_at__lte=timezone.now())


class Absence(models.Model):
    """When someone is away, and who stands in for them. It gives the delegate no rights."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="absence"
    )
    delegate = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    starts_at = models.DateTimeField(default=timezone.now)
    ends_at = models.DateTimeField(null=True)  # None: until they say that they are back.
    # A digest of who stood in, and with what rights, when their items were last gone through.
    arranged_for = permanent(models.CharField(max_length=64, blank=True))

    objects = Absences.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(condition=~Q(delegate=F("user")), name="delegate_is_another")
        ]

    @property
    def has_begun(self) -> bool:
        return self.starts_at <= timezone.now()
