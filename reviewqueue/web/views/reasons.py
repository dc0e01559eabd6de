"""An inbox's reasons for refusing and for editing."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.decisions.reasons import Reasons
from reviewqueue.inboxes import reasons, versions
from reviewqueue.lib.errors import Invalid
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page


def _lines(label: str, example: str) -> forms.CharField:
    return forms.CharField(
        label=label,
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text=f"Up to {reasons.MOST_REASONS}, each on its own line, such as “{example}”.",
    )


class ReasonsForm(forms.Form):
    refusing = _lines("For refusing", "Already paid")
    editing = _lines("For editing", "Wrong amount")


@allow(Who.AUDITORS, "GET", "POST")
@versioned(versions.reasons)
def index(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    posted = request.POST if request.method == "POST" else None
    if posted is not None:
        access.require_admin(actor)
    stored = {name: "\n".join(labels) for name, labels in vars(Reasons.of(inbox)).items()}
    form = ReasonsForm(posted, initial=stored, label_suffix="")
    for field in form.fields.values():
        field.disabled = not actor.is_admin
    if form.is_valid():
        lists = {name: text.splitlines() for name, text in form.cleaned_data.items()}
        try:
            reasons.save(actor, inbox, lists)
        except Invalid as refusal:
            form.add_error(refusal.field, str(refusal))
        else:
            messages.success(request, "Saved.")
            return go_to(request, reverse("reasons", args=[slug]))
    context: dict[str, object] = {"inbox": inbox, "form": form}
    status = 422 if form.errors else 200
    return render_page(request, actor, "inboxes", "reasons/settings.html", context, status)


urlpatterns = [path("inboxes/<slug:slug>/reasons/", index, name="reasons")]
