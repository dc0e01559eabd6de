"""The views and headlines of an inbox's actions."""

import re
from urllib.parse import unquote

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path, register_converter, reverse

from reviewqueue.actions import VIEWS
from reviewqueue.actions.settings import is_name
from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.core.preconditions import Stale
from reviewqueue.inboxes import action_views, versions
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.masking.detection import Masking
from reviewqueue.models import NamedAction
from reviewqueue.models.items import headline_column
from reviewqueue.web.action_form import ActionForm
from reviewqueue.web.confirmation import Removal, confirm_removal
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.numbers import number
from reviewqueue.web.page_context import render_page

RECENT_ITEMS = 200


@allow(Who.AUDITORS)
def index(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    recent = inbox.items.order_by("-pk").values_list("pk", flat=True)[:RECENT_ITEMS]
    named = NamedAction.objects.filter(
        item__in=list(recent), item__masked_with=Masking.parse(inbox.masking).key
    )
    latest = dict(named.order_by("item").values_list("name", headline_column("item__")))
    settings = {each.action: each for each in inbox.action_settings}
    rows = [
        (name, latest.get(name), own := settings.get(name), own and VIEWS.get(own.view))
        for name in sorted(latest | settings, key=lambda name: (name not in settings, name))
        if is_name(name)
    ]
    return render_page(
        request, actor, "inboxes", "action_views/index.html", {"inbox": inbox, "rows": rows}
    )


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.action_view)
def edit(request: HttpRequest, actor: Actor, slug: str, action: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    item_id = number(request.GET.get("item", ""))
    posted = request.POST.dict() if request.method == "POST" else None
    form = ActionForm(inbox, action, item_id, posted)
    back = reverse("item", args=[item_id]) if item_id else reverse("action_views", args=[slug])
    context: dict[str, object] = {"inbox": inbox, "form": form, "back": back}
    saving = "save" in request.POST
    try:
        if saving or form.view or form.headline:
            form.check()
        if saving:
            action_views.save(actor, inbox, form.setting)
            messages.success(request, "Saved. It applies to open items too.")
            return go_to(request, back)
    except Stale as refusal:
        context["refusal"] = str(refusal)
    except Invalid as problem:
        context["problem"] = str(problem)
    status = 422 if saving else 200
    return render_page(request, actor, "inboxes", "action_views/edit.html", context, status)


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.action_view)
def remove(request: HttpRequest, actor: Actor, slug: str, action: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    if not action_views.find(inbox, action):
        raise NotFound("This action has no view or headline of its own. It may have been removed.")
    removal = Removal(
        "view",
        action,
        lambda: ["Its open items go back to the view and headline that the inbox chooses."],
        cancel_url=reverse("edit_action_view", args=[slug, action]),
        done="Removed the view.",
        done_url=reverse("action_views", args=[slug]),
    )
    return confirm_removal(
        request, actor, removal, lambda: action_views.remove(actor, inbox, action)
    )


class ActionName:
    """Any character but a letter, a digit, `_` and `-` is written as its bytes, such as `~2f`."""

    regex = "(?:[A-Za-z0-9_-]|~[0-9a-f]{2}){1,400}"

    def to_python(self, value: str) -> str:
        name = unquote(value.replace("~", "%"), errors="strict")
        if not is_name(name):
            raise ValueError(value)
        return name

    def to_url(self, value: str) -> str:
        return re.sub("[^A-Za-z0-9_-]", lambda found: "~" + found[0].encode().hex("~"), value)


register_converter(ActionName, "action")

_HERE = "inboxes/<slug:slug>/actions/"
urlpatterns = [
    path(_HERE, index, name="action_views"),
    path(f"{_HERE}<action:action>/", edit, name="edit_action_view"),
    path(f"{_HERE}<action:action>/remove/", remove, name="remove_action_view"),
]
