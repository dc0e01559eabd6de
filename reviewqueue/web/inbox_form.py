"""The page's form for an inbox. inboxes/actions.py does the checking, as for API and CLI."""

from typing import Any

from django import forms
from django.contrib.auth import get_user_model

from reviewqueue.core.access import Role
from reviewqueue.core.secrets import Credentials, Undecryptable, header_lines
from reviewqueue.inboxes import members, oauth
from reviewqueue.inboxes.actions import LIMITS, Settings
from reviewqueue.inboxes.callbacks import CallbackSettings
from reviewqueue.lib.errors import Refused
from reviewqueue.models import Inbox, Membership
from reviewqueue.models.inboxes import (
    HIGHEST_LIMIT,
    LONGEST_UNDO_SECONDS,
    MAX_OPEN_ITEMS,
    PUSHES_PER_HOUR,
)
from reviewqueue.sources.kinds import KINDS, SourceKind

# The server never sends a secret back, so htmx keeps what was typed while the form is redrawn.
_SECRET = {"autocomplete": "off", "spellcheck": "false", "hx-preserve": "true"}
_EXACT = {"spellcheck": "false", "autocapitalize": "off"}
_CEL = {"rows": "3", "spellcheck": "false", "class": "cel"}
_ANSWERED = {True: "yes", False: "no", None: ""}
_TICKS = ("reviewers_may_end", "decide_in_slack", "send_strings")
_CALLBACK = (
    "callback_url",
    "callback_preset",
    "callback_body",
    "callback_end_body",
    "callback_deduplicates",
)


class SecretLines(forms.Textarea):
    def format_value(self, value: Any) -> None:
        return None


class InboxForm(forms.Form):
    name = forms.CharField(max_length=100)
    url = forms.CharField(
        label="Deployment URL",
        help_text="The server's address, or a Studio link to it.",
        widget=forms.TextInput({"placeholder": "http://127.0.0.1:2024", "spellcheck": "false"}),
    )
    graph = forms.CharField(
        label="Graph or assistant id",
        required=False,
        help_text="Leave it empty for every graph that has no inbox of its own.",
        widget=forms.TextInput({"list": "graphs", "spellcheck": "false"}),
    )
    callback_url = forms.CharField(
        label="Callback URL",
        required=False,
        help_text="Optional. Each answer is posted here, signed. Without it, the agent waits on "
        "the API for its answers.",
        widget=forms.TextInput(
            {"placeholder": "https://agent.example.com/resume", "spellcheck": "false"}
        ),
    )
    callback_preset = forms.ChoiceField(
        label="Preset",
        required=False,
        choices=[("", "None"), ("mlflow", "MLflow agent server (/invocations)")],
        help_text="On saving, it replaces both bodies. You can then edit them.",
    )
    callback_body = forms.CharField(
        label="Body for an answer",
        required=False,
        help_text="A CEL expression. It can use id, key, thread_id, resume, verdict, text, "
        "decided_by, payload and metadata. Leave it empty for the default body.",
        widget=forms.Textarea(_CEL),
    )
    callback_end_body = forms.CharField(
        label="Body for an ended thread",
        required=False,
        help_text="The same, without resume and verdict. If you set a body for answers and leave "
        "this empty, ending a thread posts nothing, and only admins may end threads.",
        widget=forms.Textarea(_CEL),
    )
    callback_deduplicates = forms.ChoiceField(
        label="Does the receiver ignore a repeated webhook-id?",
        required=False,
        choices=[
            ("", "Assume so only with the default body"),
            ("yes", "Yes: retry until it confirms"),
            ("no", "No: never send twice, and ask a person"),
        ],
    )
    api_key = forms.CharField(
        label="API key",
        required=False,
        help_text="Optional. It is stored encrypted and never shown again.",
        widget=forms.PasswordInput(_SECRET | {"autocomplete": "new-password"}),
    )
    remove_api_key = forms.BooleanField(label="Remove the stored key", required=False)
    headers = forms.CharField(
        label="Extra headers",
        required=False,
        help_text="Optional. One to a line, as Name: value. They are stored like the key.",
        widget=SecretLines(_SECRET | {"rows": "2"}),
    )
    remove_headers = forms.BooleanField(label="Remove the stored headers", required=False)
    oauth_token_url = forms.CharField(
        label="Token URL",
        required=False,
        widget=forms.TextInput(_EXACT | {"placeholder": "https://id.example.com/oauth/token"}),
    )
    oauth_client_id = forms.CharField(
        label="Client id", required=False, widget=forms.TextInput(_EXACT)
    )
    oauth_client_secret = forms.CharField(
        label="Client secret",
        required=False,
        help_text="It is stored encrypted and never shown again.",
        widget=forms.PasswordInput(_SECRET | {"autocomplete": "new-password"}),
    )
    oauth_scope = forms.CharField(
        label="Scope",
        required=False,
        help_text="Optional. Separate several with spaces.",
        widget=forms.TextInput(_EXACT),
    )
    remove_oauth = forms.BooleanField(label="Remove the stored client credentials", required=False)
    undo_seconds = forms.IntegerField(
        label="Seconds to undo",
        required=False,
        initial=Inbox().undo_seconds,
        help_text="A decision made in the browser waits this long before it is sent. "
        f"From 0 to {LONGEST_UNDO_SECONDS}.",
        widget=forms.NumberInput({"min": 0, "max": LONGEST_UNDO_SECONDS, "class": "narrow"}),
    )
    pushes_per_hour = forms.IntegerField(
        label="Most new items an hour, for each agent",
        required=False,
        initial=PUSHES_PER_HOUR,
        widget=forms.NumberInput({"min": 1, "max": HIGHEST_LIMIT}),
    )
    max_open_items = forms.IntegerField(
        label="Most open items, for each agent",
        required=False,
        initial=MAX_OPEN_ITEMS,
        help_text="These two limits stop an agent that is stuck in a loop. At either limit, its "
        "new questions are refused, and admins are told.",
        widget=forms.NumberInput({"min": 1, "max": HIGHEST_LIMIT}),
    )
    reviewers_may_end = forms.BooleanField(
        label="Reviewers may end threads",
        required=False,
        initial=True,
        help_text="Admins always may.",
    )
    decide_in_slack = forms.BooleanField(
        label="Allow deciding in Slack",
        required=False,
        help_text="People's direct messages then hold an item's arguments, masked as here.",
    )
    send_strings = forms.BooleanField(
        label="Send arguments as strings",
        required=False,
        help_text="For graphs written for Agent Inbox that expect every argument as a string.",
    )
    allow_messages = forms.BooleanField(
        label="Reviewers may send messages",
        required=False,
        help_text="After an item is delivered, a reviewer can write to an agent that has finished "
        "its turn. Policies do not govern messages: one reviewer can send one, and the agent may "
        "act on it.",
    )
    image_hosts = forms.CharField(
        label="Show images from",
        required=False,
        help_text="Hosts, one to a line. A reviewer's browser fetches their images on opening an "
        "item, so list only hosts that you trust with whatever an agent puts in an address.",
        widget=forms.Textarea(
            {"rows": "2", "placeholder": "images.example.com", "spellcheck": "false"}
        ),
    )

    def __init__(self, data: Any, kind: str, inbox: Inbox | None = None) -> None:
        current = members.names(inbox) if inbox else []
        shown = ("name", "url", "graph", "undo_seconds", *_TICKS, *LIMITS)
        initial = {name: getattr(inbox, name, "") for name in (*shown, *_CALLBACK)} if inbox else {}
        if inbox:
            initial["allow_messages"] = inbox.allow_messages
            initial["image_hosts"] = "\n".join(inbox.image_hosts.split())
            initial["callback_deduplicates"] = _ANSWERED[inbox.callback_deduplicates]
        self.client = (oauth.shown(inbox) if inbox else None) or {}
        initial |= {f"oauth_{name}": value for name, value in self.client.items()}
        super().__init__(
            data,
            initial=initial | {"members": current},
            label_suffix="",
            use_required_attribute=False,
        )
        reviewers = get_user_model().objects.filter(role=Role.REVIEWER, is_active=True)
        agents = Membership.objects.filter(role=Membership.Role.AGENT, inbox__removed_at=None)
        reviewers = reviewers.exclude(pk__in=agents.values("user_id"))
        names = sorted({*reviewers.values_list("username", flat=True), *current})
        self.fields["members"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in names],
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )
        self._describe_stored(inbox)
        self._fit(KINDS[kind])

    def _fit(self, kind: SourceKind) -> None:
        if not kind.has_threads:
            del self.fields["graph"], self.fields["allow_messages"]
            headers = self.fields["headers"]
            headers.help_text = headers.help_text.replace("like the key", "encrypted")
            if "remove_api_key" not in self.fields:  # Only the API and the CLI can store one.
                del self.fields["api_key"]
        if kind.starts_runs:
            url = self.fields["url"]
            url.label, url.help_text = "Endpoint URL", "The exact address that runs are posted to."
            url.widget.attrs["placeholder"] = "https://agent.example.com/agent"
        if not kind.has_url:
            del self.fields["url"]
        for name in () if kind.takes_pushes else LIMITS:
            del self.fields[name]
        for name in () if kind.has_callback else _CALLBACK:
            del self.fields[name]

    @property
    def oauth_fields(self) -> list[forms.BoundField]:
        return [each for each in self if "oauth" in each.name]

    @property
    def shows_oauth(self) -> bool:
        return any(each.value() or each.errors for each in self.oauth_fields)

    def _describe_stored(self, inbox: Inbox | None) -> None:
        if self.client:
            secret = self.fields["oauth_client_secret"]
            secret.help_text = "A secret is stored. Leave this empty to keep it."
        else:
            del self.fields["remove_oauth"]
        try:
            stored = Credentials.of(inbox) if inbox else Credentials()
        except Undecryptable as error:
            has_key = inbox and inbox.source_kind.has_threads
            self.fields["api_key" if has_key else "headers"].help_text = str(error)
            return
        if stored.api_key:
            self.fields["api_key"].help_text = "A key is stored. Leave this empty to keep it."
        else:
            del self.fields["remove_api_key"]
        if stored.headers:
            names = ", ".join(name for name, _ in stored.headers)
            self.fields["headers"].help_text = f"Stored: {names}. Leave this empty to keep them."
        else:
            del self.fields["remove_headers"]

    def settings(self) -> Settings:
        given = self.cleaned_data
        headers = header_lines(given.get("headers", "").splitlines())
        return Settings(
            name=given.get("name"),
            url=given.get("url", ""),
            graph=given.get("graph"),
            api_key=given.get("api_key") or ("" if given.get("remove_api_key") else None),
            headers=headers or ([] if given.get("remove_headers") else None),
            undo_seconds=given.get("undo_seconds"),
            pushes_per_hour=given.get("pushes_per_hour"),
            max_open_items=given.get("max_open_items"),
            send_strings=given["send_strings"],
            decide_in_slack=given["decide_in_slack"],
            reviewers_may_end=given["reviewers_may_end"],
            allow_messages=given.get("allow_messages"),
            image_hosts=[given.get("image_hosts", "")],
            callback=self._callback() if "callback_url" in self.fields else CallbackSettings(),
            oauth=self._oauth(),
        )

    def _oauth(self) -> oauth.OAuthSettings:
        given = self.cleaned_data
        if given.get("remove_oauth"):
            return oauth.OAuthSettings(token_url="")
        typed = oauth.OAuthSettings(
            token_url=given.get("oauth_token_url"),
            client_id=given.get("oauth_client_id"),
            client_secret=given.get("oauth_client_secret") or None,
            scope=given.get("oauth_scope"),
        )
        # As with the key, empty fields remove nothing.
        return typed if typed.has_values else oauth.OAuthSettings()

    def _callback(self) -> CallbackSettings:
        given = self.cleaned_data
        preset, marked = given.get("callback_preset"), given.get("callback_deduplicates")
        return CallbackSettings(
            url=given.get("callback_url"),
            preset=preset,
            body=None if preset else given.get("callback_body"),
            end_body=None if preset else given.get("callback_end_body"),
            deduplicates=marked == "yes" if marked else "by_body",
        )

    def refuse(self, refusal: Refused) -> None:
        field = getattr(refusal, "field", None)
        self.add_error(field if field in self.fields else None, str(refusal))
