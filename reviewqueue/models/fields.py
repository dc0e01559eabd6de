"""What a model says of each text field: whether erasure clears it, and whether it is masked."""

from enum import Enum
from typing import TYPE_CHECKING, Any, TypeVar

from django.db import models
from django.db.models.query_utils import DeferredAttribute

from reviewqueue.masking.unmasked import Unmasked

AnyField = TypeVar("AnyField", bound="models.Field[Any, Any]")

if TYPE_CHECKING:
    _TextField = models.TextField[str | Unmasked, Unmasked]
else:
    _TextField = models.TextField


class OnErase(Enum):
    KEEP = "keep"
    DELETE_ROW = "delete the row"


def permanent(field: AnyField) -> AnyField:
    """It stays as long as its row: an id, a name, a digest or a setting, and nobody's words."""
    return erasable(field, to=OnErase.KEEP)


def erasable(field: AnyField, *, to: object = "") -> AnyField:
    """An agent or a person wrote it. Erasing an item sets it to a value or an expression.

    The model's `erased_with(item)` gives the condition for the rows that go with that item.
    """
    field.on_erase = to  # type: ignore[attr-defined]
    return field


def erased_values(model: type[models.Model]) -> dict[str, object]:
    said = {field.name: getattr(field, "on_erase", OnErase.KEEP) for field in model._meta.fields}
    return {name: value for name, value in said.items() if value is not OnErase.KEEP}


class _UnmaskedAttribute(DeferredAttribute):
    def __set__(self, instance: models.Model, value: object) -> None:
        instance.__dict__[self.field.attname] = Unmasked(value) if isinstance(value, str) else value


class UnmaskedTextField(_TextField):
    """Holds real values. It takes a str, and gives an Unmasked."""

    descriptor_class = _UnmaskedAttribute

    def from_db_value(self, value: str | None, *_: object) -> Unmasked | None:
        return None if value is None else Unmasked(value)

    def value_to_string(self, obj: models.Model) -> str:
        """For `dumpdata`, which is a copy of the database."""
        return str(self.get_prep_value(self.value_from_object(obj)))

    def get_prep_value(self, value: Any) -> Any:
        return super().get_prep_value(value.real() if isinstance(value, Unmasked) else value)

    def deconstruct(self) -> Any:
        """To a migration it is plain text."""
        name, _, arguments, options = super().deconstruct()
        return name, "django.db.models.TextField", arguments, options
