"""The page's form for a channel. notifications/channels.py does the checking."""

from typing import Any

from django import forms

from reviewqueue.core import access
from reviewqueue.models import Channel, Group, Inbox
from reviewqueue.notifications.channels import Settings
from reviewqueue.notifications.outbox import FOR_INBOXES, USUAL

_OCCASIONS = [(each.value, each.capitalize()) for each in FOR_INBOXES]
_EVERYONE = "everyone"


class ChannelForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="Say where it leads, such as Finance on Slack.")
    kind = forms.ChoiceField(
        choices=Channel.Kind.choices, initial=Channel.Kind.APPRISE, widget=forms.RadioSelect
    )
    url = forms.CharField(
        label="URL",
        help_text="It is stored encrypted and never shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password", "spellcheck": "false"}),
    )
    occasions = forms.MultipleChoiceField(
        choices=_OCCASIONS,
        initial=[each.value for each in USUAL],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, data: Any, inbox: Inbox, channel: Channel | None = None) -> None:
        super().__init__(data, initial=_initial(channel), label_suffix="")
        people = list(access.deciders(inbox).order_by("username"))
        if channel and channel.assignee and channel.assignee not in people:
            people.append(channel.assignee)
        users = {f"user-{user.pk}": user for user in people}
        groups = {f"group-{group.pk}": group for group in Group.objects.all()}
        self._owners = users | groups
        choices: list[tuple[str, Any]] = [
            (_EVERYONE, "Every item"),
            ("Assigned to a group", [(key, group.name) for key, group in groups.items()]),
            ("Assigned to a person", [(key, user.username) for key, user in users.items()]),
        ]
        if self.initial.get("only_for") == "":
            choices.insert(0, ("", "Choose, since its group was removed"))
        self.fields["only_for"] = forms.ChoiceField(label="Which items", choices=choices)
        if channel:
            del self.fields["kind"]
            self.fields["url"].required = False
            self.fields["url"].help_text = "A URL is stored. Leave this empty to keep it."

    def settings(self) -> Settings:
        given = self.cleaned_data
        only_for = self._owners.get(given["only_for"])
        return Settings(given["name"], given["url"], given["occasions"], only_for)


def _initial(channel: Channel | None) -> dict[str, Any]:
    if channel is None:
        return {}
    only_for = "" if channel.only_assigned else _EVERYONE
    if channel.assignee_id or channel.group_id:
        only_for = f"group-{channel.group_id}" if channel.group else f"user-{channel.assignee_id}"
    return {"name": channel.name, "occasions": channel.occasions.split(), "only_for": only_for}
