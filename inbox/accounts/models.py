from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.validators import RegexValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from reviewqueue.core.access import Role
from reviewqueue.models.fields import permanent


class Users(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        # PostgreSQL matches a dotless i to an i, so such spellings would avoid the lock-out.
        if not (username and username.isascii() and username.isprintable()):
            raise self.model.DoesNotExist
        return self.get(username__iexact=username)

    def trusted(self) -> models.QuerySet["User"]:
        """Those who may act without a session: active, and with no single sign-on that ran out."""
        return self.filter(is_active=True).exclude(identity__trusted_until__lte=timezone.now())


class User(AbstractBaseUser):
    """Never deleted, because history names them. Deactivate instead."""

    # ASCII only, so that no name in the record can pass for another.
    username = permanent(
        models.CharField(
            "user name",
            max_length=150,
            unique=True,
            validators=[
                RegexValidator(
                    r"\A[A-Za-z0-9][A-Za-z0-9@.+_-]*\Z",
                    "Start with a letter or digit, and use only letters, digits and @ . + _ -",
                )
            ],
        )
    )
    password = permanent(models.CharField("password", max_length=128))  # Its hash.
    role = permanent(models.CharField(max_length=16, choices=Role, default=Role.REVIEWER))
    # Only where their notifications go. It never proves who someone is.
    email = permanent(models.EmailField(blank=True, default="", db_default=""))
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    USERNAME_FIELD = "username"
    objects: ClassVar[Users] = Users()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("username"),
                name="one_user_per_name",
                violation_error_message="There is already a user with this name.",
            )
        ]


class Token(models.Model):
    """An API token. Only its digest is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    digest = permanent(models.CharField(max_length=64, unique=True))
    label = permanent(models.CharField(max_length=80, blank=True))
    ending = permanent(models.CharField(max_length=4))
    created_at = models.DateTimeField(default=timezone.now)


class Link(models.Model):
    """A secret link that lets its holder in. Only its digest is kept."""

    class Purpose(models.TextChoices):
        FIRST_ADMIN = "first_admin"
        SET_PASSWORD = "set_password"
        DEMO = "demo"

    purpose = permanent(models.CharField(max_length=16, choices=Purpose))
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="links")
    digest = permanent(models.CharField(max_length=64, unique=True))
    expires_at = models.DateTimeField()


class Identity(models.Model):
    """Who a user is to the single sign-on provider. Such a user has no password."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="identity")
    issuer = permanent(models.CharField(max_length=500))
    subject = permanent(models.CharField(max_length=255))
    # The provider is asked only at a sign-in, so its answer is trusted for a limited time.
    trusted_until = models.DateTimeField(default=timezone.now)
    admitted = models.BooleanField(default=True)  # False once found in no mapped group.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_per_identity")
        ]


class Failures(models.Model):
    """One day's count of one kind of failed sign-in."""

    kind = permanent(models.CharField(max_length=40))
    # Blank for all names of no user.
    username = permanent(models.CharField(max_length=150, blank=True))
    day = models.DateField()
    count = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "username"], name="one_count_per_name")
        ]
