"""Examples as a file."""

from datetime import date

from django.http import HttpRequest, HttpResponseBase
from django.urls import path
from django.utils import timezone

from reviewqueue.core.access import Actor
from reviewqueue.examples.exporting import Export, Filters
from reviewqueue.lib.errors import Invalid
from reviewqueue.web.downloads import download
from reviewqueue.web.guard import Who, allow


@allow(Who.SIGNED_IN)
def export(request: HttpRequest, actor: Actor) -> HttpResponseBase:
    inbox, action, verdict, since = (
        request.GET.get(name, "") for name in ("inbox", "action", "verdict", "since")
    )
    try:
        day = date.fromisoformat(since) if since else None
    except ValueError:
        raise Invalid("Nothing was exported. Write the first day like 2026-01-31.") from None
    chunks = Export(actor, Filters(inbox, action, verdict, day)).chunks()
    name = f"examples-{timezone.now():%Y-%m-%d}.jsonl"
    return download(request, chunks, name, "application/x-ndjson")


urlpatterns = [path("examples/export/", export, name="export_examples")]
