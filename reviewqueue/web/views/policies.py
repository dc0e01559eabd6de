"""An inbox's policies: the list, and the form with its preview."""

import json
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.inboxes import consequences, versions
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.lib.jsontext import Json
from reviewqueue.models import Inbox, Policy
from reviewqueue.policies import actions, conditions
from reviewqueue.policies.agreement import Agreement, agreements
from reviewqueue.policies.definition import (
    NAME_LENGTH,
    Automatic,
    PolicyDefinition,
    SetAnswer,
    definition_of,
    mistakes,
)
from reviewqueue.policies.preview import preview
from reviewqueue.policies.staffing import Staff
from reviewqueue.policies.summary import sentence
from reviewqueue.policies.warnings import warnings_about
from reviewqueue.questions.wording import one_line
from reviewqueue.web.confirmation import Removal, confirm_removal
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page
from reviewqueue.web.policy_form import PolicyForm


@dataclass(frozen=True)
class Listed:
    policy: Policy
    definition: PolicyDefinition
    as_json: Json
    sentence: str
    warnings: list[str]
    agreements: list[Agreement]


@allow(Who.AUDITORS)
def index(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    staff = Staff(inbox)
    context = {"inbox": inbox, "rows": [_listed(each, staff) for each in inbox.policies.all()]}
    return render_page(request, actor, "inboxes", "policies/index.html", context)


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.policy)
def edit(
    request: HttpRequest, actor: Actor, slug: str, policy_id: int | None = None
) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    policy = None if policy_id is None else actions.find(inbox, policy_id)
    shown = definition_of(policy) if policy else _draft(request.GET.get("approve", ""))
    form = PolicyForm(request.POST or None, inbox, shown)
    context: dict[str, object] = {
        "inbox": inbox,
        "policy": policy,
        "form": form,
        "comparisons": conditions.COMPARISONS,
    }
    refusal = None
    if "save" in request.POST:
        try:
            saved = actions.save(actor, inbox, form.definition(), policy)
        except (Invalid, Conflict) as error:
            refusal = error
        else:
            messages.success(request, f"Saved the policy “{saved.name}”.")
            return go_to(request, reverse("policies", args=[slug]))
    context |= _previewed(form, inbox)
    if refusal:
        context["refusal"] = form.explained(refusal)
        form.refuse(refusal)
    return render_page(
        request, actor, "inboxes", "policies/edit.html", context, 422 if refusal else 200
    )


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.policy)
def remove(request: HttpRequest, actor: Actor, slug: str, policy_id: int) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    policy = actions.find(inbox, policy_id)
    removal = Removal(
        "policy",
        policy.name,
        lambda: consequences.of_policy(policy),
        cancel_url=reverse("edit_policy", args=[slug, policy_id]),
        done="Removed the policy. Its text stays in history.",
        done_url=reverse("policies", args=[slug]),
    )
    return confirm_removal(request, actor, removal, lambda: actions.remove(actor, inbox, policy_id))


def _listed(policy: Policy, staff: Staff) -> Listed:
    definition = definition_of(policy)
    return Listed(
        policy,
        definition,
        json.loads(policy.definition),
        sentence(definition),
        mistakes(definition) + warnings_about(definition, staff),
        agreements(policy, definition.automatic.answer) if definition.automatic else [],
    )


def _draft(action: str) -> PolicyDefinition:
    """Insights links here with an action that people nearly always accept."""
    if not action:
        return PolicyDefinition("")
    automatic = Automatic(SetAnswer("approve"), dry_run=True, spot_check=0.1)
    return PolicyDefinition(
        one_line(f"Approve {action}", NAME_LENGTH), (action,), automatic=automatic
    )


def _previewed(form: PolicyForm, inbox: Inbox) -> dict[str, object]:
    """As much as can be said of a policy that may be half written."""
    try:
        definition = form.unnamed()
    except Invalid as unfinished:
        try:
            matches = preview(inbox, form.scope())
        except Invalid as error:
            return {"unfinished": form.explained(error)}
        return {"unfinished": form.explained(unfinished), "preview": matches}
    return {
        "definition": definition,
        "sentence": sentence(definition),
        "warnings": warnings_about(definition, Staff(inbox)),
        "preview": preview(inbox, definition),
    }


urlpatterns = [
    path("inboxes/<slug:slug>/policies/", index, name="policies"),
    path("inboxes/<slug:slug>/policies/new/", edit, name="add_policy"),
    path("inboxes/<slug:slug>/policies/<id:policy_id>/", edit, name="edit_policy"),
    path("inboxes/<slug:slug>/policies/<id:policy_id>/remove/", remove, name="remove_policy"),
]
