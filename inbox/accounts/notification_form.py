"""The account page's form for a person's address and notifications."""

from typing import Any

from django import forms

from inbox.accounts import users
from inbox.accounts.models import User
from reviewqueue.core.access import Actor, Role
from reviewqueue.core.preconditions import Values
from reviewqueue.core.transactions import write_transaction
from reviewqueue.notifications import personal
from reviewqueue.notifications.outbox import Occasion
from reviewqueue.notifications.personal import Choices, Pace
from reviewqueue.notifications.ways import WAYS
from reviewqueue.web.form_versions import version_of

_PACES = {Pace.OFF: "Off", Pace.AT_ONCE: "At once", Pace.DAILY: "In a daily digest"}
_OCCASIONS = {
    Occasion.ASSIGNED: "An item is assigned to me or my group",
    Occasion.TURN: "It is my turn to approve",
    Occasion.OVERDUE: "An item that is mine or unassigned is overdue",
    Occasion.UNCOVERED: "Someone is away, and no delegate can take their item",
    Occasion.LIMITED: "An agent reaches its limit",
    Occasion.FAILED: "My answer failed, or the agent did something else",
}
_FOR_ADMINS = (Occasion.UNCOVERED, Occasion.LIMITED)


class NotificationForm(forms.Form):
    email = forms.CharField(label="Email address", required=False, widget=forms.EmailInput)
    occasions = forms.MultipleChoiceField(
        choices=list(_OCCASIONS.items()), required=False, widget=forms.CheckboxSelectMultiple
    )
    digest_hour = forms.TypedChoiceField(
        label="Digest at", coerce=int, choices=[(hour, f"{hour:02}:00") for hour in range(24)]
    )
    time_zone = forms.CharField(max_length=64, help_text="Such as Europe/Berlin")

    def __init__(self, user: User, data: Any = None) -> None:
        self.user, self.version = user, version_of(settings_of(user.username))
        chosen = personal.choices_of(user)
        paces = {f"by_{name}": pace for name, pace in chosen.paces.items()}
        super().__init__(data, initial=vars(chosen) | paces | {"email": user.email})
        if user.role != Role.ADMIN:
            field: Any = self.fields["occasions"]
            field.choices = [each for each in field.choices if each[0] not in _FOR_ADMINS]
        for name, way in WAYS.items():
            self.fields[f"by_{name}"] = forms.ChoiceField(
                label=way.label,
                choices=list(_PACES.items()),
                help_text="" if self.is_bound else way.obstacle(user),
            )

    @property
    def ways(self) -> list[forms.BoundField]:
        return [self[f"by_{name}"] for name in WAYS]

    @write_transaction()
    def save(self, actor: Actor) -> None:
        given = self.cleaned_data
        paces = {name: given[f"by_{name}"] for name in WAYS}
        users.set_email(actor, self.user, given["email"])
        choices = Choices(paces, given["occasions"], given["digest_hour"], given["time_zone"])
        personal.choose(actor, self.user, choices)


def settings_of(username: str) -> Values:
    user = users.find(username)
    chosen = personal.choices_of(user)
    return {WAYS[name].label: _PACES[Pace(pace)] for name, pace in chosen.paces.items()} | {
        "Email address": user.email,
        "Tell me when": list(chosen.occasions),
        "Digest at": f"{chosen.digest_hour:02}:00",
        "Time zone": chosen.time_zone,
    }
