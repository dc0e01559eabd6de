from tests.routes.roles import SIGNED_IN

ROUTES = {
    "GET /insights/": SIGNED_IN,
}
