"""The page's form for working hours. It gives JSON, which is checked as the API's is."""

import re

from django import forms
from django.http import QueryDict

from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.policies.schedule import DAYS, Schedule


class WorkingHoursForm(forms.Form):
    time_zone = forms.CharField(
        required=False,
        help_text="Such as Europe/Berlin. The hours follow its daylight saving time.",
        widget=forms.TextInput({"list": "time-zones", "spellcheck": "false"}),
    )
    holidays = forms.CharField(
        required=False,
        help_text="One date to a line, such as 2030-12-25.",
        widget=forms.Textarea({"rows": "4"}),
    )

    def __init__(self, data: QueryDict | None, stored: Schedule | None, *, editable: bool) -> None:
        super().__init__(data, initial=_initial(stored), label_suffix="")
        for day in DAYS:
            widget = forms.TextInput({"placeholder": "Closed"})
            self.fields[day] = forms.CharField(required=False, widget=widget)
        for field in self.fields.values():
            field.disabled = not editable

    def days(self) -> list[forms.BoundField]:
        return [self[day] for day in DAYS]

    def definition(self) -> JsonObject:
        given = self.cleaned_data
        return {
            "time_zone": given["time_zone"],
            "week": {day: _listed(given[day]) for day in DAYS},
            "holidays": _listed(given["holidays"]),
        }

    def refuse(self, refusal: Invalid) -> None:
        name = (refusal.field or "").removeprefix("week.")
        subject = "This" if name in self.fields else "The week"
        message = str(refusal).replace(f'"{refusal.field}"', subject, 1)
        self.add_error(name if name in self.fields else None, message)


def _initial(stored: Schedule | None) -> dict[str, str]:
    if stored is None:
        return dict.fromkeys(DAYS[:5], "09:00-17:00")
    days = zip(DAYS, stored.week, strict=True)
    return {
        "time_zone": stored.time_zone.key,
        "holidays": "\n".join(day.isoformat() for day in sorted(stored.holidays)),
        **{day: ", ".join(map(str, spans)) for day, spans in days},
    }


def _listed(text: str) -> list[Json]:
    return [each.strip() for each in re.split(r"[,;\n]", text) if each.strip()]
