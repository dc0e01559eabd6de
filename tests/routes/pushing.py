from tests.routes.roles import ADMINS

# The shared inbox takes no pushes, so an admin gets as far as that refusal. tests/push holds
# what an agent may do.
ROUTES = {
    "POST /inboxes/{slug}/agents/": (ADMINS, {"name": "agent"}),
    "POST /inboxes/{slug}/agents/{username}/remove/": ADMINS,
    "POST /inboxes/{slug}/signing-secret/": ADMINS,
    "POST /api/v1/inboxes/{slug}/agents": (ADMINS, {"name": "agent"}),
    "POST /api/v1/inboxes/{slug}/signing-secret": ADMINS,
    "POST /api/v1/inboxes/{slug}/items": (ADMINS, {"key": "1", "payload": "Ship it?"}),
    "GET /api/v1/inboxes/{slug}/items/{item_id}": ADMINS,
    "DELETE /api/v1/inboxes/{slug}/items/{item_id}": ADMINS,
    "GET /api/v1/inboxes/{slug}/items/{item_id}/answer": ADMINS,
    "POST /api/v1/items/{item_id}/spend": (ADMINS, {"nonce": "1"}),
    "POST /api/v1/items/{item_id}/effects": (ADMINS, {"effects": ["ran"]}),
}
