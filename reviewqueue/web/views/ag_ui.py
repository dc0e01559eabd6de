"""Starts a run at an inbox's AG-UI endpoint, and shows how the latest ones went."""

import uuid
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from reviewqueue.core.access import Actor
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.models import Inbox, Item
from reviewqueue.push.ag_ui import runs
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page

SHOWN = 25
_MOODS = {
    "paused": "good",
    "finished": "good",
    "failed": "bad",
    "not_sent": "bad",
    "unknown": "warn",
}


class RunForm(forms.Form):
    # Made when the page is, so that a second click or a reload finds the same run.
    thread_id = forms.CharField(widget=forms.HiddenInput, initial=uuid.uuid4)
    message = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="The agent gets it as the first message from its user.",
    )
    state = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3, "spellcheck": "false"}),
        help_text="Optional. The state to start from, as JSON.",
    )

    def clean_state(self) -> Json:
        try:
            return jsontext.parse(self.cleaned_data["state"] or "null")
        except jsontext.BadJson as error:
            raise forms.ValidationError(str(error)) from None

    def given(self) -> JsonObject:
        text, state = self.cleaned_data["message"].replace("\r\n", "\n"), self.cleaned_data["state"]
        if not text and state is None:
            raise Invalid("Give the agent a message or a state to start from.", "message")
        return {"messages": [{"role": "user", "content": text}] if text else [], "state": state}


@allow(Who.ADMINS, "GET", "POST")
def index(request: HttpRequest, actor: Actor, endpoint: str) -> HttpResponse:
    inbox = runs.find_endpoint(actor, endpoint)
    form = RunForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            runs.start(actor, inbox, form.cleaned_data["thread_id"], form.given())
        except Invalid as refusal:
            form.add_error(refusal.field, str(refusal))
        except Conflict as refusal:
            form.data = {**request.POST.dict(), "thread_id": str(uuid.uuid4())}
            form.add_error(None, str(refusal))
        else:
            messages.success(request, "The run is on its way. Its questions will join the queue.")
            return go_to(request, reverse("runs", args=[inbox.slug]))
    rows = _rows(inbox)
    context = {
        "inbox": inbox,
        "form": form,
        "rows": rows,
        "under_way": any(row["run"].status in ("waiting", "running") for row in rows),
    }
    status = 422 if form.errors else 200
    return render_page(request, actor, "inboxes", "ag_ui/runs.html", context, status)


def _rows(inbox: Inbox) -> list[dict[str, Any]]:
    newest = runs.newest(inbox, SHOWN)
    items = Item.objects.filter(
        thread__deployment=inbox.deployment, thread__key__in=[run.thread_key for run in newest]
    )
    latest = {item.thread.key: item for item in items.select_related("thread").order_by("pk")}
    return [
        {
            "run": run,
            "mood": _MOODS.get(run.status, ""),
            "note": runs.note_of(run, inbox),
            "item": latest.get(run.thread_key),
        }
        for run in newest
    ]


urlpatterns = [path("inboxes/<slug:endpoint>/runs/", index, name="runs")]
