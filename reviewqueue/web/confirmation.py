"""The page that asks before something is removed, and names what follows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from reviewqueue.core.access import Actor
from reviewqueue.core.preconditions import Stale
from reviewqueue.web.guard import go_to
from reviewqueue.web.page_context import render_page


@dataclass(frozen=True)
class Removal:
    noun: str
    name: str
    consequences: Callable[[], Sequence[str]]
    cancel_url: str
    done: str
    done_url: str
    section: str = "inboxes"


def confirm_removal(
    request: HttpRequest, actor: Actor, removal: Removal, remove: Callable[[], object]
) -> HttpResponse:
    """A GET asks, and a POST removes."""
    context: dict[str, object] = {"removal": removal}
    if request.method == "POST":
        try:
            remove()
        except Stale as refusal:
            context["problem"] = str(refusal)
        else:
            messages.success(request, removal.done)
            return go_to(request, removal.done_url)
    return render_page(request, actor, removal.section, "confirm_removal.html", context)
