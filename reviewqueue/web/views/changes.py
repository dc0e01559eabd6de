"""The progress of changes, which a page asks for again while any is unfinished."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from reviewqueue.core.access import Actor
from reviewqueue.web.guard import Who, allow
from reviewqueue.web.page_context import PageContext


@allow(Who.SIGNED_IN)
def progress(request: HttpRequest, actor: Actor) -> HttpResponse:
    context = {"page_context": PageContext(actor), "asked_again": "again" in request.GET}
    return render(request, "partials/changes.html", context)


urlpatterns = [path("changes/", progress, name="changes")]
