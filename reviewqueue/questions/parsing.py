"""Pydantic reads what an admin wrote into dataclasses. The first fault becomes a sentence."""

from dataclasses import MISSING, dataclass, fields
from functools import cache
from typing import Any, ClassVar, TypeVar, cast

import pydantic

from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.wording import shown

Model = TypeVar("Model")
WHOLE = pydantic.Field(validation_alias="*")  # Marks a field that is made from the whole object.
_adapter: Any = cache(pydantic.TypeAdapter)


class Fault(ValueError):
    """What a validator raises. The cause follows the path of the value, or of `key` within it."""

    def __init__(self, cause: str, key: str | None = None, unknown: bool = False) -> None:
        self.cause, self.key, self.unknown = cause, key, unknown


@dataclass(frozen=True)
class JsonModel:
    """Checked by `parse`, never by its constructor. A null counts as left out."""

    KEYS: ClassVar[tuple[str, ...]] = ()  # Needed only where they are not the fields' names.

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Json) -> JsonObject:
        if not isinstance(given, dict):
            raise Fault("must be a JSON object")
        known = cls.KEYS or [each.name for each in fields(cls)]
        if unknown := [key for key in given if key not in known]:
            raise Fault(", ".join(known), unknown[0], unknown=True)
        # A missing key reaches its validator as None, so that the validator can say what it needs.
        required = {each.name: None for each in fields(cls) if each.default is MISSING}
        return {**required, **{key: it for key, it in given.items() if it is not None}, "*": given}


def says(cause: str, missing: str = "") -> pydantic.WrapValidator:
    """Our words for whatever pydantic refuses in the annotations before this one."""

    def validate(value: Json, handler: pydantic.ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except pydantic.ValidationError as error:
            if error.errors()[0]["type"] == "value_error":  # A Fault, which has its own words.
                raise
            raise Fault(missing if missing and value is None else cause) from None

    return pydantic.WrapValidator(validate)


def list_of(most: int, things: str, least: int = 0) -> pydantic.BeforeValidator:
    def validate(given: Json) -> Json:
        listed = [] if given is None else given
        if isinstance(listed, list) and least <= len(listed) <= most:
            return listed
        raise Fault(f"must be a list of {f'{least} to' if least else 'at most'} {most} {things}")

    return pydantic.BeforeValidator(validate)


def written_as(kind: object) -> pydantic.GetPydanticSchema:
    """For a field whose JSON has another type than its attribute."""
    return pydantic.GetPydanticSchema(lambda _, handler: handler.generate_schema(kind))


def parse(
    model: type[Model],
    given: Json,
    noun: str,
    unknown_key: str = "{key} is not a key of {owner}. The keys are {known}.",
    at: str = "",
) -> Model:
    """`unknown_key` can use {key}, {path}, {owner} and {known}. Validators get `at` as context."""
    try:
        return cast(Model, _adapter(model).validate_python(given, context=at))
    except pydantic.ValidationError as error:
        first = error.errors()[0]
    fault: Fault = first["ctx"]["error"]
    steps = (f"[{it}]" if isinstance(it, int) else f".{it}" for it in first["loc"] if it != "*")
    place = (at + "".join(steps)).lstrip(".")
    path = ".".join(each for each in (place or None, fault.key) if each is not None)
    if fault.unknown:
        owner = shown(place) if place else f"a {noun}"
        quoted = {"key": shown(fault.key), "path": shown(path), "owner": owner}
        raise Invalid(unknown_key.format(known=fault.cause, **quoted), place or None)
    raise Invalid(f'"{path}" {fault.cause}.' if path else f"A {noun} {fault.cause}.", path or None)
