"""Whether a JSON Schema can be used, and what it says of a value, in plain words."""

from collections.abc import Iterator
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from json import loads
from typing import Any, TypeAlias
from urllib.parse import unquote

from jsonschema.exceptions import ValidationError
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from reviewqueue.lib.jsontext import Json, JsonObject, dump
from reviewqueue.questions.validator import Uncheckable, compiled, draft, errors
from reviewqueue.questions.wording import one_line, shown

Path: TypeAlias = tuple[str | int, ...]

MAX_SCHEMA_BYTES = 256 * 1024
# Keywords that apply another schema to the same value. A circle of them never ends.
_IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a group of named fields",
    "null": "empty (null)",
}
_FORMATS = {
    "date": "a date, such as 2027-02-11",
    "date-time": "a date and time, such as 2027-02-11T09:30:00Z",
    "time": "a time, such as 09:30:00",
    "email": "an email address",
    "uri": "a full address, such as https://example.com/page",
}
_DEMANDS = {
    "const": "must be {}",
    "minimum": "must be {} or more",
    "maximum": "must be {} or less",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "is too short: the fewest characters allowed is {}",
    "maxLength": "is too long: the most characters allowed is {}",
    "minItems": "has too few entries: the fewest allowed is {}",
    "maxItems": "has too many entries: the most allowed is {}",
    "uniqueItems": "must not hold the same entry twice",
    "pattern": "is not in the form that the agent expects (the pattern {})",
    "required": "is required",
    "additionalProperties": "is not a field that the agent takes",
    "anyOf": "fits none of the forms that the agent takes",
    "oneOf": "must fit exactly one of the forms that the agent takes",
}


def flaw(schema: Json) -> str:
    """Why no answer can be checked against this schema, or "" when it is sound."""
    text = dump(schema)
    return "is larger than 256 KB" if len(text) > MAX_SCHEMA_BYTES else _flaw(text)


def violations(schema: Json, value: Json) -> list[tuple[Path, str]]:
    """Where the value breaks the schema, each with words that follow the field's name."""
    try:
        found = [cause for error in errors(schema, value) for cause in _causes(error)]
    except Uncheckable as error:
        return [((), f"could not be checked against the agent's schema, because {error}")]
    return list(dict.fromkeys((tuple(each.absolute_path), _demand(each)) for each in found))


def resolved(schema: Json, root: Json) -> JsonObject:
    """The schema that a chain of local $refs ends at. The root must be sound."""
    while isinstance(schema, dict) and isinstance(ref := schema.get("$ref"), str):
        if not ref.startswith("#/"):
            break
        schema = referred_to(ref, root)
    return schema if isinstance(schema, dict) else {}


def referred_to(reference: Json, root: Json) -> Json:
    """What a $ref such as #/$defs/Name points at. None for any other kind, or a broken one."""
    if not isinstance(reference, str) or not (reference + "/").startswith("#/"):
        return None
    found = root
    for step in unquote(reference).split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        if isinstance(found, list) and key.isdecimal() and len(key) < 9:
            found = found[int(key)] if int(key) < len(found) else None
        elif isinstance(found, dict):
            found = found.get(key)
        else:
            return None
    return found


def properties(schema: Json, root: Json) -> JsonObject:
    found = resolved(schema, root).get("properties")
    return found if isinstance(found, dict) else {}


@lru_cache(maxsize=128)  # A graph sends the same schema with each question.
def _flaw(text: str) -> str:
    schema = loads(text)
    try:
        if not isinstance(schema, dict) or errors(draft(schema).META_SCHEMA, schema):
            return "is not valid JSON Schema"
        subschemas, applied = _walk(schema)
        TopologicalSorter(applied).prepare()
        for each in subschemas:
            for pattern in (each.get("pattern", ""), *each.get("patternProperties", ())):
                compiled(pattern)
    except Unresolvable:
        return "refers to a schema that is not inside it"
    except CycleError:
        return "refers to itself without end"
    except (Uncheckable, ValueError, TypeError, AttributeError):
        return "holds a pattern or a part that cannot be used"
    # The library would match these patterns itself, with no time limit.
    if {"unevaluatedProperties", "patternProperties"} <= {k for each in subschemas for k in each}:
        return "uses both unevaluatedProperties and patternProperties"
    return ""


def _walk(root: JsonObject) -> tuple[list[Any], dict[int, list[int]]]:
    """Every subschema, and by id the ones that each applies to the same value."""
    specification = specification_with(str(root.get("$schema")), default=DRAFT202012)
    pending: list[tuple[Any, Any]] = [
        (root, Registry().resolver_with_root(specification.create_resource(root)))
    ]
    subschemas: list[Any] = []
    applied: dict[int, list[int]] = {}
    while pending:
        schema, resolver = pending.pop()
        if not isinstance(schema, dict) or id(schema) in applied:
            continue
        subschemas.append(schema)
        applied[id(schema)] = [id(each) for each in _in_place(schema)]
        for keyword in schema.keys() & {"$ref", "$dynamicRef", "$recursiveRef"}:
            target = resolver.lookup(schema[keyword])
            if not isinstance(target.contents, dict | bool):
                raise Unresolvable(ref=schema[keyword])
            applied[id(schema)].append(id(target.contents))
            pending.append((target.contents, target.resolver))
        for child in specification.create_resource(schema).subresources():
            pending.append((child.contents, resolver.in_subresource(child)))
    return subschemas, applied


def _in_place(schema: JsonObject) -> Iterator[Json]:
    for keyword in _IN_PLACE:
        found = schema.get(keyword)
        yield from found if isinstance(found, list) else [found]


def _causes(error: ValidationError) -> Iterator[ValidationError]:
    """Within a union, the errors of the one branch that the value was meant for."""
    branches: dict[object, list[ValidationError]] = {}
    for each in error.context or ():
        if each.relative_schema_path:  # A branch that is just `false` has none.
            branches.setdefault(each.relative_schema_path[0], []).append(each)
    meant = [branch for branch in branches.values() if not any(map(_rules_out, branch))]
    if len(meant) != 1:
        yield error
        return
    for each in meant[0]:
        yield from _causes(each)


def _rules_out(error: ValidationError) -> bool:
    """The value is of another type than this branch, or carries another branch's tag."""
    depth = len(error.relative_path)
    return (error.validator == "type" and not depth) or (error.validator == "const" and depth <= 1)


def _demand(error: ValidationError) -> str:
    keyword = str(error.validator)
    wanted: Any = error.validator_value
    exclusive = f"exclusive{keyword.title()}"
    if isinstance(error.schema, dict) and error.schema.get(exclusive) is True:  # Draft 4's way.
        keyword = exclusive
    if keyword == "type":
        names = wanted if isinstance(wanted, list) else [wanted]
        return "must be " + " or ".join(_TYPES.get(str(name), "of another type") for name in names)
    if keyword == "enum":
        return "must be one of " + one_line(", ".join(map(shown, wanted[:50])), 200)
    if keyword == "format":
        return "must be " + _FORMATS.get(wanted, f"a valid {wanted}")
    return _DEMANDS.get(keyword, "is not a value that the agent takes").format(shown(wanted))
