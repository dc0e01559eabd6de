from tests.routes.roles import AUDITORS, READERS, SIGNED_IN

ROUTES = {
    "GET /history/": SIGNED_IN,
    "GET /history/{decision_id}/": READERS,
    "GET /history/export/": SIGNED_IN,
    "GET /history/events/export/": AUDITORS,
    "GET /history/events/": AUDITORS,
    "GET /history/report/": AUDITORS,
    "GET /history/report/export/": AUDITORS,
    "GET /history/events/{sequence}/": AUDITORS,
    "GET /items/{item_id}/story/": READERS,
    "GET /api/v1/items/{item_id}/story": READERS,
    "GET /api/v1/audit": AUDITORS,
}
