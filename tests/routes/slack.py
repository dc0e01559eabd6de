from tests.routes.roles import ADMINS, SIGNED_IN

ROUTES = {
    "GET /slack/": ADMINS,
    "POST /slack/": ADMINS,
    "POST /account/slack/": SIGNED_IN,
}
