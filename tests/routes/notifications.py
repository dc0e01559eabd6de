from tests.routes.roles import ADMINS

ROUTES = {
    "GET /inboxes/{slug}/notifications/": ADMINS,
}
