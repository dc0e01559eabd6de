"""The page's form for an absence. policies/absences.py does the checking."""

from datetime import datetime
from typing import Any

from django import forms
from django.http import QueryDict

from reviewqueue.models import Absence

_TO_THE_MINUTE = "%Y-%m-%dT%H:%M"


def _time(label: str, hint: str) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local"}, _TO_THE_MINUTE)
    return forms.DateTimeField(label=label, help_text=hint, required=False, widget=widget)


class AbsenceForm(forms.Form):
    delegate = forms.ChoiceField(
        required=False, help_text="They get only the items that they may already decide."
    )
    starts_at = _time("Away from (UTC)", "If left empty, from now.")
    ends_at = _time("Back at (UTC)", "If left empty, until it is ended here.")

    def __init__(self, data: QueryDict | None, stored: Absence | None, names: list[str]) -> None:
        initial: dict[str, Any] = {}
        if stored:
            initial = {
                "delegate": stored.delegate.username if stored.delegate else "",
                "starts_at": None if stored.has_begun else stored.starts_at,
                "ends_at": stored.ends_at,
            }
        super().__init__(data, initial=initial, label_suffix="")
        field: Any = self.fields["delegate"]
        listed = sorted({*names, initial.get("delegate", "")} - {""})
        field.choices = [("", "Nobody"), *((name, name) for name in listed)]

    def terms(self) -> dict[str, str]:
        return {
            name: value.isoformat() if isinstance(value, datetime) else value or ""
            for name, value in self.cleaned_data.items()
        }
