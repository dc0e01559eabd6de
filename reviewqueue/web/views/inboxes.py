"""Registering inboxes."""

from django.contrib import messages
from django.db.models import Count
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django_htmx.http import replace_url

from reviewqueue.core import access, secrets
from reviewqueue.core.access import Actor
from reviewqueue.core.transactions import write_transaction
from reviewqueue.inboxes import actions, members, versions
from reviewqueue.inboxes.preview import of_removing
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.models import Delivery, Inbox
from reviewqueue.queue import health
from reviewqueue.sources.base import SourceError
from reviewqueue.sources.kinds import DEFAULT_KIND, KINDS
from reviewqueue.threads import identity
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to, is_htmx
from reviewqueue.web.inbox_confirmation import still_to_confirm
from reviewqueue.web.inbox_form import InboxForm
from reviewqueue.web.page_context import render_page
from reviewqueue.web.queue_params import QueueParams
from reviewqueue.web.views.pushing import example_requests, show_secret


@allow(Who.AUDITORS)
def index(request: HttpRequest, actor: Actor) -> HttpResponse:
    live = Inbox.objects.filter(removed_at=None).select_related("sync").order_by(Lower("name"))
    inboxes = list(live.annotate(rule_count=Count("rules")).prefetch_related("memberships__user"))
    troubles = health.troubles(inboxes)
    rows = [(inbox, troubles.get(inbox.pk)) for inbox in inboxes]
    context: dict[str, object] = {"rows": rows, "clock_step": health.clock_step()}
    return render_page(request, actor, "inboxes", "inboxes/index.html", context)


@sensitive_post_parameters()
@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.connection)
def edit(request: HttpRequest, actor: Actor, slug: str | None = None) -> HttpResponse:
    inbox = access.find_inbox(actor, slug) if slug else None
    kind = inbox.kind if inbox else request.GET.get("kind", DEFAULT_KIND)
    if kind not in KINDS:
        raise NotFound("There is no such kind of inbox.")
    form = InboxForm(request.POST if request.method == "POST" else None, kind, inbox)
    context: dict[str, object] = {
        "form": form,
        "inbox": inbox,
        "kind": KINDS[kind],
        "kinds": KINDS.values(),
    }
    try:
        if "check" in request.POST:
            form.errors.pop("name", None)
            context |= _check(actor, inbox or Inbox(kind=kind), form)
        elif form.is_valid():
            context["confirmation"] = still_to_confirm(request, actor, inbox, kind, form.settings())
            if not context["confirmation"]:
                return _save(request, actor, inbox, kind, form)
    except (Invalid, Conflict, NotFound) as refusal:
        form.refuse(refusal)
    typed_secrets = any(map(request.POST.get, ("api_key", "headers", "oauth_client_secret")))
    context["secrets_dropped"] = typed_secrets and not is_htmx(request)
    if inbox and inbox.sealed_hook_secret:
        context["hook_url"] = _hook_url(request, inbox)
    if inbox:
        context["resumes_as"] = identity.other_than_starters(inbox)
    if inbox and inbox.source_kind.takes_pushes:
        context["agents"] = members.agents(inbox)
        context["examples"] = example_requests(request, inbox)
    status = 422 if form.errors else 200
    return render_page(request, actor, "inboxes", "inboxes/edit.html", context, status)


@allow(Who.ADMINS, "POST")
def pause(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    paused = request.POST.get("paused") == "yes"
    inbox = actions.change(actor, access.find_inbox(actor, slug), actions.Settings(paused=paused))
    messages.success(request, f"{'Paused' if paused else 'Resumed'} {inbox.name}.")
    return go_to(request, reverse("inboxes"))


@allow(Who.ADMINS, "GET", "POST")
def remove(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    if request.method == "POST":
        actions.remove(actor, inbox)
        messages.success(request, f"Removed {inbox.name}. Its history stays.")
        return go_to(request, reverse("inboxes"))
    context = {
        "inbox": inbox,
        "unsent": Delivery.objects.filter(item__inbox=inbox, state__in=Delivery.LIVE).count(),
        "warnings": of_removing(actor, inbox).warnings,
    }
    return render_page(request, actor, "inboxes", "inboxes/remove.html", context)


def _check(actor: Actor, inbox: Inbox, form: InboxForm) -> dict[str, object]:
    if form.errors:
        return {}
    drafted = actions.draft(inbox, form.settings())
    if not drafted.address:
        raise Invalid("Enter a callback URL to check.", "callback_url")
    try:
        graphs = actions.check(actor, drafted)
    except SourceError as error:
        return {"checked": True, "problem": str(error)}
    return {"checked": True, "graphs": graphs}


def _save(
    request: HttpRequest, actor: Actor, inbox: Inbox | None, kind: str, form: InboxForm
) -> HttpResponse:
    given = form.settings()
    with write_transaction():
        saved = (
            actions.change(actor, inbox, given) if inbox else actions.add(actor, "", given, kind)
        )
        members.replace(actor, saved, form.cleaned_data["members"])
    if secret := secrets.newly_made(saved, inbox):
        shown = show_secret(request, actor, saved, secret)
        # So that a reload shows the inbox, and not a blank form that would add another.
        return replace_url(shown, reverse("edit_inbox", args=[saved.slug]))
    messages.success(request, f"{'Saved' if inbox else 'Added'} {saved.name}.")
    if saved.source_kind.takes_pushes and not inbox:
        return go_to(request, reverse("edit_inbox", args=[saved.slug]) + "#agents")
    return go_to(request, reverse("inboxes") if inbox else QueueParams(inbox=saved.slug).url)


def _hook_url(request: HttpRequest, inbox: Inbox) -> str:
    try:
        secret = secrets.unseal(inbox.sealed_hook_secret)
    except secrets.Undecryptable:
        return ""
    return request.build_absolute_uri(reverse("hook", args=[inbox.pk, secret]))
