"""The groups that policies name."""

from django.contrib import messages
from django.contrib.auth import get_user_model
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from reviewqueue.core.access import Actor, Role
from reviewqueue.inboxes import consequences, versions
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.models import Group
from reviewqueue.policies import groups
from reviewqueue.web.confirmation import Removal, confirm_removal
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page


@allow(Who.AUDITORS)
def index(request: HttpRequest, actor: Actor) -> HttpResponse:
    naming = groups.policies_naming()
    rows = [
        (group, groups.member_names(group), naming.get(group.name, []))
        for group in Group.objects.prefetch_related("members")
    ]
    return render_page(request, actor, "groups", "groups/index.html", {"rows": rows})


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.group)
def edit(request: HttpRequest, actor: Actor, group_id: int | None = None) -> HttpResponse:
    group = None if group_id is None else groups.find(group_id)
    name, members = (group.name, groups.member_names(group)) if group else ("", [])
    able = get_user_model().objects.filter(is_active=True).exclude(role=Role.AUDITOR)
    context: dict[str, object] = {
        "group": group,
        "people": sorted({*able.values_list("username", flat=True), *members}),
        "naming": groups.policies_naming().get(name, []),
    }
    if request.method == "POST":
        name, members = request.POST.get("name", ""), request.POST.getlist("members")
        try:
            if group:
                saved = groups.change(actor, group.pk, name, members)
            else:
                saved = groups.add(actor, name, members)
        except (Invalid, Conflict) as refusal:
            context["problem"] = str(refusal)
        else:
            messages.success(request, f"Saved the group “{saved.name}”.")
            return go_to(request, reverse("groups"))
    context |= {"name": name, "members": members}
    status = 422 if "problem" in context else 200
    return render_page(request, actor, "groups", "groups/edit.html", context, status)


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.group)
def remove(request: HttpRequest, actor: Actor, group_id: int) -> HttpResponse:
    group = groups.find(group_id)
    removal = Removal(
        "group",
        group.name,
        lambda: consequences.of_group(group),
        cancel_url=reverse("edit_group", args=[group_id]),
        done="Removed the group.",
        done_url=reverse("groups"),
        section="groups",
    )
    return confirm_removal(request, actor, removal, lambda: groups.remove(actor, group_id))


urlpatterns = [
    path("groups/", index, name="groups"),
    path("groups/new/", edit, name="add_group"),
    path("groups/<id:group_id>/", edit, name="edit_group"),
    path("groups/<id:group_id>/remove/", remove, name="remove_group"),
]
