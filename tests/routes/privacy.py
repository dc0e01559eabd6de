from tests.routes.roles import ADMINS, AUDITORS, DECIDERS

ROUTES = {
    "GET /inboxes/{slug}/personal-data/": AUDITORS,
    "POST /inboxes/{slug}/personal-data/": (ADMINS, {"mask": "email"}),
    "GET /items/{item_id}/reveal/": DECIDERS,
    "POST /items/{item_id}/reveal/": DECIDERS,
    "GET /items/{item_id}/erase/": ADMINS,
    "POST /items/{item_id}/erase/": ADMINS,
    "GET /api/v1/inboxes/{slug}/personal-data": AUDITORS,
    "PATCH /api/v1/inboxes/{slug}/personal-data": (ADMINS, {"mask": ["email"]}),
    "POST /api/v1/items/{item_id}/reveal": DECIDERS,
    "POST /api/v1/items/{item_id}/erase": ADMINS,
}
