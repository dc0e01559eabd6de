"""An inbox's waiting stages, badges and progress bar."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.inboxes import consequences, versions
from reviewqueue.inboxes import workflow as workflow_actions
from reviewqueue.items.badges import workflow_of
from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Inbox
from reviewqueue.web import stage_form
from reviewqueue.web.confirmation import Removal, confirm_removal
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page
from reviewqueue.web.stage_form import StageForm, names


@allow(Who.AUDITORS)
@versioned(versions.badges)
def index(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    return _index(request, actor, access.find_inbox(actor, slug))


@allow(Who.ADMINS, "POST")
@versioned(versions.badges)
def save_badges(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    key, steps = request.POST.get("key", "").strip(), names(request.POST.get("steps", ""))
    changes: JsonObject = {
        "badges": names(request.POST.get("badges", "")),
        "progress": {"key": key, "steps": steps} if key or steps else None,
    }
    try:
        workflow_actions.save(actor, inbox, changes)
    except Invalid as problem:
        return _index(request, actor, inbox, str(problem))
    return _done(request, slug, "Saved the badges.")


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.stage)
def edit_stage(request: HttpRequest, actor: Actor, slug: str, stage_id: str = "") -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    stage = workflow_actions.find_stage(workflow_of(inbox.pk), stage_id) if stage_id else None
    posted = request.POST if request.method == "POST" else None
    form = StageForm(stage.definition if stage else stage_form.NEW, posted)
    context: dict[str, object] = {
        "inbox": inbox,
        "stage": stage,
        "form": form,
        "thens": stage_form.THEN.items(),
        "tones": stage_form.TONES.items(),
        "asks": stage_form.ASKS.items(),
    }
    if posted is not None:
        try:
            workflow_actions.save_stage(actor, inbox, form.definition(), stage_id)
        except Invalid as problem:
            context["problem"] = str(problem)
        else:
            return _done(request, slug, "Saved the stage.")
    status = 422 if "problem" in context else 200
    return render_page(request, actor, "inboxes", "workflow/stage.html", context, status)


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.stage)
def remove_stage(request: HttpRequest, actor: Actor, slug: str, stage_id: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    stage = workflow_actions.find_stage(workflow_of(inbox.pk), stage_id)
    removal = Removal(
        "stage",
        stage.rule.name,
        lambda: consequences.of_stage(inbox, stage),
        cancel_url=reverse("edit_stage", args=[slug, stage_id]),
        done="Removed the stage. Its open questions are being closed.",
        done_url=reverse("workflow", args=[slug]),
    )
    return confirm_removal(
        request, actor, removal, lambda: workflow_actions.remove_stage(actor, inbox, stage_id)
    )


def _index(request: HttpRequest, actor: Actor, inbox: Inbox, problem: str = "") -> HttpResponse:
    workflow = workflow_of(inbox.pk)
    progress = workflow.progress
    stored = {
        "badges": ", ".join(workflow.badges),
        "key": progress.key if progress else "",
        "steps": "\n".join(progress.steps) if progress else "",
    }
    context = {
        "inbox": inbox,
        "stages": [(each, stage_form.typed_value(each.value)) for each in workflow.stages],
        "has_stages": inbox.source_kind.has_threads,
        "typed": request.POST if problem else stored,
        "problem": problem,
    }
    status = 422 if problem else 200
    return render_page(request, actor, "inboxes", "workflow/index.html", context, status)


def _done(request: HttpRequest, slug: str, message: str) -> HttpResponse:
    messages.success(request, message)
    return go_to(request, reverse("workflow", args=[slug]))


_HERE = "inboxes/<slug:slug>/workflow/"
urlpatterns = [
    path(_HERE, index, name="workflow"),
    path(f"{_HERE}badges/", save_badges, name="save_badges"),
    path(f"{_HERE}stages/new/", edit_stage, name="add_stage"),
    path(f"{_HERE}stages/<slug:stage_id>/", edit_stage, name="edit_stage"),
    path(f"{_HERE}stages/<slug:stage_id>/remove/", remove_stage, name="remove_stage"),
]
