"""A system check, so that no new field can be forgotten by erasure."""

from collections.abc import Iterator

from django.apps import apps
from django.core.checks import Error
from django.db import models

from reviewqueue.models.fields import erased_values

OUR_APPS = ("reviewqueue", "accounts")
_TEXT = (models.CharField, models.TextField, models.JSONField, models.BinaryField)


def check_erasure(**_: object) -> list[Error]:
    ours = (model for model in apps.get_models() if model._meta.app_label in OUR_APPS)
    return [error for model in ours for error in erasure_errors(model)]


def erasure_errors(model: type[models.Model]) -> Iterator[Error]:
    for field in model._meta.fields:
        if isinstance(field, _TEXT) and not hasattr(field, "on_erase"):
            yield Error(
                "This text field does not say whether erasure clears it.",
                hint="Wrap it in erasable() or permanent(), from reviewqueue.models.fields.",
                obj=field,
                id="reviewqueue.E001",
            )
    if erased_values(model) and not hasattr(model, "erased_with"):
        yield Error(
            "This model has erasable fields, but does not say which rows go with an item.",
            hint="Give it a static method erased_with(item) that returns a Q.",
            obj=model,
            id="reviewqueue.E002",
        )
