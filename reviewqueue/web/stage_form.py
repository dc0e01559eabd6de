"""A waiting stage as a form. What the form has no field for is kept as it was."""

import re
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.model import Asks, Tone
from reviewqueue.questions.rules import InvalidRule
from reviewqueue.questions.rules.names import in_rule
from reviewqueue.questions.stages import Then, parse_stage

SPARE_ROWS = 2
THEN = {
    Then.NOTHING: "Nothing. The agent finds it at its next run",
    Then.RUN: "Start a run from the graph's start",
    Then.CONTINUE: "Continue from the node that waited",
}
TONES = {Tone.NEUTRAL: "Neither", Tone.YES: "Yes", Tone.NO: "No"}
ASKS = {
    Asks.NOTHING: "Nothing",
    Asks.TEXT: "Text",
    Asks.OPTIONAL_TEXT: "Optional text",
    Asks.ARGS: "The form",
}
NEW: JsonObject = {
    "key": "stage",
    "choices": [
        {"id": "", "label": "Approve", "tone": "yes", "reply": ""},
        {"id": "", "label": "Deny", "tone": "no", "reply": ""},
    ],
}

_FIELDS = ("name", "key", "value", "show", "write", "then", "as_node", "title", "args")
_CHOICE_FIELDS = ("id", "label", "tone", "asks", "reply")
_LABELS = {"title": "“Title, in CEL”", "args": "“The form's fields, in CEL”"}
_BOOLEANS = {"true": True, "True": True, "false": False, "False": False}
_WHOLE_NUMBER = re.compile("0|-?[1-9][0-9]{0,99}")
_CANNOT_WAIT_FOR = re.compile(r"null|None|-?[0-9]+\.[0-9]+")
_QUOTED = re.compile(r"""(["'])(.*)\1""")


def names(typed: str) -> list[Json]:
    return [each.strip() for each in re.split("[,\n]", typed) if each.strip()]


@dataclass(frozen=True)
class StageForm:
    stored: dict[str, Any]
    posted: QueryDict | None

    @property
    def fields(self) -> dict[str, str]:
        if self.posted is not None:
            return {name: self.posted.get(name, "").strip() for name in _FIELDS}
        return self._stored_fields()

    @property
    def rows(self) -> list[dict[str, str]]:
        spare = dict.fromkeys(_CHOICE_FIELDS, "")
        return self._filled_rows() + [spare] * SPARE_ROWS

    @property
    def listed(self) -> list[JsonObject]:
        """Choices made from a list, which only the API writes."""
        return [choice for choice in self.stored["choices"] if choice.get("each")]

    def definition(self) -> JsonObject:
        """Raises Invalid for a mistake that saving would let through."""
        fields, stored = self.fields, self._stored_fields()
        changed: JsonObject = {name: text for name, text in fields.items() if text != stored[name]}
        if "value" in changed:
            changed["value"] = _value(fields["value"])
        if "show" in changed:
            changed["show"] = names(fields["show"])
        choices: list[Json] = [*map(self._choice, self._filled_rows()), *self.listed]
        definition = _without_blanks(self.stored | changed | {"choices": choices})
        self._refuse_unknown_names(definition)
        return definition

    def _refuse_unknown_names(self, definition: JsonObject) -> None:
        try:
            unknown = in_rule(parse_stage(definition).rule)
        except InvalidRule as error:
            raise Invalid(str(error)) from None
        labels = _LABELS | {
            f"choices[{at}].reply": f"“Value to write” of “{row['label'] or row['id']}”"
            for at, row in enumerate(self._filled_rows())
        }
        if unknown:
            first = unknown[0]
            raise Invalid(first.said_of(labels[first.key]) if first.key in labels else str(first))

    def _stored_fields(self) -> dict[str, str]:
        fields = {name: _typed(self.stored.get(name)) for name in _FIELDS}
        return fields | {"value": typed_value(self.stored.get("value"))}

    def _filled_rows(self) -> list[dict[str, str]]:
        if self.posted is None:
            fixed = [choice for choice in self.stored["choices"] if not choice.get("each")]
            return [{name: _typed(each.get(name)) for name in _CHOICE_FIELDS} for each in fixed]
        columns = [map(str.strip, self.posted.getlist(name)) for name in _CHOICE_FIELDS]
        rows = [dict(zip(_CHOICE_FIELDS, row, strict=True)) for row in zip(*columns, strict=False)]
        return [row for row in rows if row["label"] or row["reply"]]

    def _choice(self, row: dict[str, str]) -> Json:
        named = (each for each in self.stored["choices"] if each.get("id") == row["id"] != "")
        before: JsonObject = next(named, {})
        word = row["id"] or re.sub(r"\W+", "_", row["label"].lower()).strip("_")
        usual = {"tone": Tone.NEUTRAL, "asks": Asks.NOTHING}
        # What was never said stays unsaid, so that saving an untouched form changes nothing.
        said = {k: v for k, v in row.items() if k in before or v != usual.get(k)}
        return _without_blanks(before | said | {"id": word})


def typed_value(value: Json) -> str:
    """As it is typed under “Has this value”: text is in quotes if it could be read otherwise."""
    text = _typed(value)
    special = (_WHOLE_NUMBER, _CANNOT_WAIT_FOR, _QUOTED)
    ambiguous = text in _BOOLEANS or any(each.fullmatch(text) for each in special)
    return f'"{text}"' if isinstance(value, str) and ambiguous else text


def _value(typed: str) -> Json:
    if quoted := _QUOTED.fullmatch(typed):
        return quoted[2]
    if _CANNOT_WAIT_FOR.fullmatch(typed):
        raise Invalid(
            f"“Has this value” takes text, a whole number, true or false, and not {typed}. "
            f'If it is text, put it in quotes: "{typed}".'
        )
    return int(typed) if _WHOLE_NUMBER.fullmatch(typed) else _BOOLEANS.get(typed, typed)


def _typed(value: Json) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, str):
        return value.replace("\r", "").replace("\n", " ").strip()
    return "" if value is None else jsontext.dump(value)


def _without_blanks(fields: JsonObject) -> JsonObject:
    return {name: value for name, value in fields.items() if value != ""}
