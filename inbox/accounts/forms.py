from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.http import HttpRequest

from inbox.accounts import sign_ins, throttle
from reviewqueue.core.access import Role


def _new_password(label: str) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, strip=False, widget=widget, max_length=1000)


class SignInForm(AuthenticationForm):
    error_messages = {
        "invalid_login": "That user name and password do not match an active account.",
        "inactive": "This account has been deactivated.",
    }

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(request, **options)
        self.signing_in = request

    def clean(self) -> dict[str, Any]:
        try:
            with throttle.form_withheld(self.signing_in):
                return super().clean()
        except forms.ValidationError:
            sign_ins.note_wrong_password(self.signing_in, self.cleaned_data["username"])
            raise


class PasswordForm(forms.Form):
    password = _new_password("New password")
    again = _new_password("The same again")

    def clean_again(self) -> Any:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
        return self.cleaned_data["again"]


class FirstAdminForm(PasswordForm):
    username = forms.CharField(
        label="User name", widget=forms.TextInput({"autocomplete": "username", "autofocus": True})
    )
    field_order = ["username"]


class ChangePasswordForm(PasswordForm):
    current_password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )
    field_order = ["current_password"]


class NewUserForm(forms.Form):
    username = forms.CharField(label="User name", widget=forms.TextInput({"autocomplete": "off"}))
    role = forms.ChoiceField(choices=Role.choices)
    email = forms.CharField(
        label="Email address (optional)",
        required=False,
        widget=forms.EmailInput({"autocomplete": "off"}),
    )


class TokenForm(forms.Form):
    label = forms.CharField(label="What it is for", required=False, max_length=80)
