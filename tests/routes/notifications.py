from reviewqueue.core.access import OPERATOR
from reviewqueue.notifications import channels
from tests.routes.roles import ADMINS

ROUTES = {
    "GET /inboxes/{slug}/notifications/": ADMINS,
    "GET /inboxes/{slug}/notifications/new/": ADMINS,
    "POST /inboxes/{slug}/notifications/new/": ADMINS,
    "GET /inboxes/{slug}/notifications/{channel_id}/": ADMINS,
    "POST /inboxes/{slug}/notifications/{channel_id}/": ADMINS,
    "POST /inboxes/{slug}/notifications/{channel_id}/test/": ADMINS,
    "GET /inboxes/{slug}/notifications/{channel_id}/remove/": ADMINS,
    "POST /inboxes/{slug}/notifications/{channel_id}/remove/": ADMINS,
}


def things(inbox, item):
    # On the inbox's own port, and for an occasion that these tests never bring about.
    given = channels.Settings("Paging", f"{inbox.url}/paging", ["overdue"])
    return {"channel_id": channels.add(OPERATOR, inbox, "webhook", given)[0].pk}
