from tests.routes.roles import AUDITORS

ROUTES = {
    "GET /inboxes/{slug}/personal-data/": AUDITORS,
}
