from reviewqueue.core.access import OPERATOR
from reviewqueue.notifications import channels
from tests.routes.roles import ADMINS

CHANNEL = {"name": "Mail", "url": "mailtos://mail.invalid", "occasions": ["overdue"]}

ROUTES = {
    "GET /inboxes/{slug}/notifications/": ADMINS,
    "GET /inboxes/{slug}/notifications/new/": ADMINS,
    "POST /inboxes/{slug}/notifications/new/": ADMINS,
    "GET /inboxes/{slug}/notifications/{channel_id}/": ADMINS,
    "POST /inboxes/{slug}/notifications/{channel_id}/": ADMINS,
    "POST /inboxes/{slug}/notifications/{channel_id}/test/": ADMINS,
    "GET /inboxes/{slug}/notifications/{channel_id}/remove/": ADMINS,
    "POST /inboxes/{slug}/notifications/{channel_id}/remove/": ADMINS,
    "GET /api/v1/inboxes/{slug}/channels": ADMINS,
    "POST /api/v1/inboxes/{slug}/channels": (ADMINS, CHANNEL),
    "PATCH /api/v1/inboxes/{slug}/channels/{channel_id}": (ADMINS, {"name": "On call"}),
    "DELETE /api/v1/inboxes/{slug}/channels/{channel_id}": ADMINS,
    "POST /api/v1/inboxes/{slug}/channels/{channel_id}/check": ADMINS,
}


def things(inbox, item):
    # On the inbox's own port, and for an occasion that these tests never bring about.
    given = channels.Settings("Paging", f"{inbox.url}/paging", ["overdue"])
    return {"channel_id": channels.add(OPERATOR, inbox, "webhook", given)[0].pk}
