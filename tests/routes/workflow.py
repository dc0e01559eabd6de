from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import workflow
from tests.delivery.stages.stages import stage
from tests.routes.roles import ADMINS, AUDITORS

ROUTES = {
    "GET /inboxes/{slug}/workflow/": AUDITORS,
    "POST /inboxes/{slug}/workflow/badges/": ADMINS,
    "GET /inboxes/{slug}/workflow/stages/new/": ADMINS,
    "POST /inboxes/{slug}/workflow/stages/new/": ADMINS,
    "GET /inboxes/{slug}/workflow/stages/{stage_id}/": ADMINS,
    "POST /inboxes/{slug}/workflow/stages/{stage_id}/": ADMINS,
    "GET /inboxes/{slug}/workflow/stages/{stage_id}/remove/": ADMINS,
    "POST /inboxes/{slug}/workflow/stages/{stage_id}/remove/": ADMINS,
    "GET /api/v1/inboxes/{slug}/workflow": AUDITORS,
    "PATCH /api/v1/inboxes/{slug}/workflow": ADMINS,
}


def things(inbox, item):
    return {"stage_id": workflow.save(OPERATOR, inbox, {"stages": [stage()]}).stages[0].id}
