from tests.routes.roles import AUDITORS

ROUTES = {
    "GET /inboxes/{slug}/policies/": AUDITORS,
    "GET /groups/": AUDITORS,
}
