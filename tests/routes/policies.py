from reviewqueue.core.access import OPERATOR
from reviewqueue.policies import actions, groups
from tests.routes.roles import ADMINS, AUDITORS

POLICY = {
    "name": "Huge refunds",
    "actions": ["refund"],
    "when": "double(args.amount) > 1000000",
    "stages": [{"group": "", "approvals": 2}],
    "deadline": {"after": "4h", "default": {"verdict": "refuse"}},
}
FORM = {"name": "Another", "priority": 1, "save": ""}
GROUP = {"name": "Another", "members": ["admin"]}

ROUTES = {
    "GET /inboxes/{slug}/policies/": AUDITORS,
    "GET /inboxes/{slug}/policies/new/": ADMINS,
    "POST /inboxes/{slug}/policies/new/": (ADMINS, FORM),
    "GET /inboxes/{slug}/policies/{policy_id}/": ADMINS,
    "POST /inboxes/{slug}/policies/{policy_id}/": (ADMINS, FORM),
    "GET /inboxes/{slug}/policies/{policy_id}/remove/": ADMINS,
    "POST /inboxes/{slug}/policies/{policy_id}/remove/": ADMINS,
    "GET /groups/": AUDITORS,
    "GET /groups/new/": ADMINS,
    "POST /groups/new/": (ADMINS, {"name": "Another"}),
    "GET /groups/{group_id}/": ADMINS,
    "POST /groups/{group_id}/": (ADMINS, {"name": "Another"}),
    "GET /groups/{group_id}/remove/": ADMINS,
    "POST /groups/{group_id}/remove/": ADMINS,
    "GET /api/v1/inboxes/{slug}/policies": AUDITORS,
    "POST /api/v1/inboxes/{slug}/policies": (ADMINS, POLICY | {"name": "Another"}),
    "PUT /api/v1/inboxes/{slug}/policies/{policy_id}": (ADMINS, POLICY | {"name": "Another"}),
    "DELETE /api/v1/inboxes/{slug}/policies/{policy_id}": ADMINS,
    "GET /api/v1/groups": AUDITORS,
    "POST /api/v1/groups": (ADMINS, GROUP),
    "PUT /api/v1/groups/{group_id}": (ADMINS, GROUP),
    "DELETE /api/v1/groups/{group_id}": ADMINS,
}


def things(inbox, item):
    return {
        "policy_id": actions.save(OPERATOR, inbox, POLICY).pk,
        "group_id": groups.add(OPERATOR, "Managers", ["reviewer-1"]).pk,
    }
