"""A waiting stage as a form. What the form has no field for is kept as it was."""

import re
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.model import Asks, Tone
from reviewqueue.questions.stages import Then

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
        return {name: _typed(self.stored.get(name)) for name in _FIELDS}

    @property
    def rows(self) -> list[dict[str, str]]:
        spare = dict.fromkeys(_CHOICE_FIELDS, "")
        return self._filled_rows() + [spare] * SPARE_ROWS

    @property
    def listed(self) -> list[JsonObject]:
        """Choices made from a list, which only the API writes."""
        return [choice for choice in self.stored["choices"] if choice.get("each")]

    def definition(self) -> JsonObject:
        fields = self.fields
        changed: JsonObject = {
            name: text for name, text in fields.items() if text != _typed(self.stored.get(name))
        }
        if "show" in changed:
            changed["show"] = names(fields["show"])
        choices: list[Json] = [*map(self._choice, self._filled_rows()), *self.listed]
        return _without_blanks(self.stored | changed | {"choices": choices})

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


def _typed(value: Json) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, str):
        return value.replace("\r", "").replace("\n", " ").strip()
    return "" if value is None else jsontext.dump(value)


def _without_blanks(fields: JsonObject) -> JsonObject:
    return {name: value for name, value in fields.items() if value != ""}
