import uuid

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions, members
from reviewqueue.push.ag_ui import runs
from tests.routes.roles import ADMINS

ROUTES = {
    "GET /inboxes/{endpoint}/runs/": ADMINS,
    "POST /inboxes/{endpoint}/runs/": (ADMINS, {"thread_id": uuid.UUID(int=1), "message": "Hi"}),
    "POST /api/v1/inboxes/{slug}/runs": ADMINS,
    "GET /api/v1/inboxes/{slug}/runs/{thread_id}": ADMINS,
}


def things(inbox, item):
    # On the inbox's own port. No worker runs in these tests, so nothing is sent there.
    settings = actions.Settings(url=f"{inbox.url}/agent")
    endpoint = actions.add(OPERATOR, "assistant", settings, kind="ag_ui")
    members.add(OPERATOR, endpoint, "reviewer-1")
    run, _ = runs.start(OPERATOR, endpoint, None, {"messages": []})
    return {"endpoint": endpoint.slug, "thread_id": run.thread_key}
