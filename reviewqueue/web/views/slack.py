"""Setting Slack up, and linking one's own account."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.lib.errors import Conflict
from reviewqueue.models import Heartbeat
from reviewqueue.notifications import slack_api
from reviewqueue.notifications.failures import NotSent
from reviewqueue.queue import health
from reviewqueue.slack import links, setup
from reviewqueue.slack.socket_mode import CONNECTED
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page


@allow(Who.ADMINS, "GET", "POST")
def set_up(request: HttpRequest, actor: Actor) -> HttpResponse:
    worked = problem = ""
    if request.method == "POST":
        try:
            worked = setup.try_out(actor)
        except NotSent as failure:
            problem = str(failure)
    alive = Heartbeat.objects.filter(seen_at__range=health.heartbeat_window())
    context = {
        "worked": worked,
        "problem": problem,
        "obstacle": slack_api.obstacle(),
        "has_links": bool(settings.PUBLIC_URL),
        "manifest": setup.manifest(),
        "workers": alive.order_by("pk"),
        "connected": CONNECTED,
        "inboxes": access.live_inboxes(actor),
        "links": links.confirmed().order_by("user__username"),
    }
    return render_page(request, actor, "inboxes", "slack/set_up.html", context)


@allow(Who.SIGNED_IN, "POST", once=True)
def link(request: HttpRequest, actor: Actor) -> HttpResponse:
    step = request.POST.get("step")
    try:
        if step == "start":
            links.start(request.user)
        elif step == "confirm":
            links.confirm(actor, request.POST.get("identity", ""))
            messages.success(request, "Linked. Choose Slack under Notifications to get messages.")
        elif step == "unlink":
            links.unlink(actor, request.user)
            messages.success(request, "No Slack account is linked to yours.")
    except Conflict as refusal:
        messages.warning(request, str(refusal))
    return go_to(request, f"{reverse('account')}#slack")


urlpatterns = [
    path("slack/", set_up, name="slack"),
    path("account/slack/", link, name="link_slack"),
]
