"""The page's form for an absence. policies/absences.py does the checking."""

from datetime import datetime
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils import timezone

from reviewqueue.lib import time_zones
from reviewqueue.models import Absence

_TO_THE_MINUTE = "%Y-%m-%dT%H:%M"


def _time(label: str, hint: str) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local"}, _TO_THE_MINUTE)
    return forms.DateTimeField(label=label, help_text=hint, required=False, widget=widget)


class AbsenceForm(forms.Form):
    delegate = forms.ChoiceField(
        required=False, help_text="They get only the items that they may already decide."
    )
    starts_at = _time("Away from", "If left empty, from now.")
    ends_at = _time("Back at", "If left empty, until it is ended here.")
    time_zone = forms.CharField(
        required=False,
        initial="UTC",
        help_text="Of both times, such as Europe/Berlin.",
        widget=forms.TextInput({"list": "time-zones"}),
    )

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

        if data is None:  # A script puts it in the reader's own zone, like every time shown.
            self.fields["time_zone"].widget.attrs["data-local"] = True

    def clean_time_zone(self) -> None:
        given = self.cleaned_data
        has_times = given.get("starts_at") or given.get("ends_at")
        if has_times and not time_zones.find(given["time_zone"]):
            raise forms.ValidationError(time_zones.UNKNOWN)

    def full_clean(self) -> None:
        with timezone.override(time_zones.find(self.data.get("time_zone", ""))):
            super().full_clean()

    def terms(self) -> dict[str, str]:
        return {
            name: value.isoformat() if isinstance(value, datetime) else value or ""
            for name, value in self.cleaned_data.items()
            if name != "time_zone"
        }
