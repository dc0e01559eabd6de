from django.http import HttpRequest, HttpResponse
from django.urls import path

from reviewqueue.access import Actor
from reviewqueue.web.guard import Who, allow


@allow(Who.AUDITORS)
def index(request: HttpRequest, actor: Actor, slug: str = "") -> HttpResponse:
    return HttpResponse(status=501)


urlpatterns = [path("inboxes/<slug:slug>/policies/", index, name="policies")]
