"""What a user is to the whole installation."""

from django.db.models import TextChoices


class Role(TextChoices):
    REVIEWER = "reviewer"
    AUDITOR = "auditor"
    ADMIN = "admin"
