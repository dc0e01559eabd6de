"""Moving from Agent Inbox: read what it saved, show what that comes to, then import."""

import json
from dataclasses import astuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters

from reviewqueue.core import secrets
from reviewqueue.core.access import Actor
from reviewqueue.inboxes import agent_inbox, importing
from reviewqueue.inboxes.agent_inbox import Saved, SavedInbox
from reviewqueue.lib.errors import Invalid
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page
from reviewqueue.web.uploads import pasted_or_file


@sensitive_post_parameters()
@allow(Who.ADMINS, "GET", "POST")
def import_inboxes(request: HttpRequest, actor: Actor) -> HttpResponse:
    context: dict[str, object] = {}
    try:
        if "sealed" in request.POST:
            saved = _unsealed(request.POST.get("sealed", ""))
            chosen, key_for = _ticked(request, "chosen"), _ticked(request, "key_for")
            context = _preview(saved) | {"chosen": chosen, "key_for": key_for}
            return _import(request, actor, saved, chosen, key_for & chosen)
        if request.method == "POST":
            saved = agent_inbox.read(pasted_or_file(request))
            context = _preview(saved) | {"chosen": range(1, len(saved.inboxes) + 1)}
    except Invalid as problem:
        context["problem"] = str(problem)
    status = 422 if "problem" in context else 200
    return render_page(request, actor, "inboxes", "inboxes/import.html", context, status)


def _import(
    request: HttpRequest, actor: Actor, saved: Saved, chosen: set[int], key_for: set[int]
) -> HttpResponse:
    typed_key = request.POST.get("api_key", "").strip()
    if not chosen:
        raise Invalid("Tick at least one inbox to import.")
    if typed_key and not key_for:
        raise Invalid("You entered a key but gave it to no inbox. Tick those that get it.")
    rows = [row for row in importing.plan(saved.inboxes) if row.number in chosen]
    done = importing.carry_out(actor, rows, typed_key or saved.api_key, key_for)
    added = sum(row.is_new for row in done)
    news = f"Added {added} inbox{pluralize(added, 'es')}." if added else "No inbox was new."
    messages.success(request, f"{news} Their Agent Inbox links work here.")
    return go_to(request, reverse("inboxes"))


def _preview(saved: Saved) -> dict[str, object]:
    # The page carries it to the second step, and must not be able to read the key.
    text = json.dumps({"inboxes": [*map(astuple, saved.inboxes)], "api_key": saved.api_key})
    rows = importing.plan(saved.inboxes)
    return {
        "rows": rows,
        "warnings": importing.preview(rows).warnings,
        "has_key": bool(saved.api_key),
        "sealed": secrets.seal(text),
    }


def _unsealed(sealed: str) -> Saved:
    try:
        held = json.loads(secrets.unseal(sealed))
        return Saved(tuple(SavedInbox(*each) for each in held["inboxes"]), held["api_key"])
    except (secrets.Undecryptable, ValueError, TypeError):
        raise Invalid("That form can no longer be read. Paste the inboxes again.") from None


def _ticked(request: HttpRequest, name: str) -> set[int]:
    numbers = {str(number): number for number in range(1, agent_inbox.MOST_INBOXES + 1)}
    return {numbers[value] for value in request.POST.getlist(name) if value in numbers}
