from reviewqueue.actions.settings import ActionSetting
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import action_views
from tests.routes.roles import ADMINS, AUDITORS

ROUTES = {
    "GET /inboxes/{slug}/actions/": AUDITORS,
    "GET /inboxes/{slug}/actions/{action}/": ADMINS,
    "POST /inboxes/{slug}/actions/{action}/": ADMINS,
    "GET /inboxes/{slug}/actions/{action}/remove/": ADMINS,
    "POST /inboxes/{slug}/actions/{action}/remove/": ADMINS,
    "GET /api/v1/inboxes/{slug}/actions": AUDITORS,
    "PUT /api/v1/inboxes/{slug}/actions": (ADMINS, {"actions": []}),
}


def things(inbox, item):
    action_views.save(OPERATOR, inbox, ActionSetting("wire", "", {}, "Wire {amount}"))
    return {"action": "wire"}
