from tests.routes.roles import ADMINS, AUDITORS, READERS, SIGNED_IN

ROUTES = {
    "GET /examples/export/": SIGNED_IN,
    "GET /api/v1/examples": SIGNED_IN,
    "GET /inboxes/{slug}/reasons/": AUDITORS,
    "POST /inboxes/{slug}/reasons/": (ADMINS, {"refusing": "Already paid"}),
    "GET /api/v1/inboxes/{slug}/reasons": READERS,
    "PATCH /api/v1/inboxes/{slug}/reasons": (ADMINS, {"editing": ["Wrong amount"]}),
}
