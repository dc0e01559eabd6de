from reviewqueue.core.access import OPERATOR
from reviewqueue.policies import absences, working_hours
from tests.routes.roles import ADMINS, AUDITORS

HOURS = {"time_zone": "Europe/Berlin", "week": {"monday": ["09:00-17:00"]}}

# {username} is not the reviewer. tests/policies/test_cover.py has people set their own absence.
ROUTES = {
    "GET /cover/": AUDITORS,
    "GET /reassign/": ADMINS,
    "POST /reassign/": (ADMINS, {"item": "1", "to": "nobody"}),
    "GET /users/{username}/absence/": ADMINS,
    "POST /users/{username}/absence/": (ADMINS, {"delegate": "admin"}),
    "GET /inboxes/{slug}/working-hours/": AUDITORS,
    "POST /inboxes/{slug}/working-hours/": (ADMINS, {"time_zone": "UTC", "monday": "9:00-17:00"}),
    "GET /api/v1/absences": AUDITORS,
    "GET /api/v1/users/{username}/absence": AUDITORS,
    "PUT /api/v1/users/{username}/absence": (ADMINS, {"delegate": "admin"}),
    "DELETE /api/v1/users/{username}/absence": ADMINS,
    "POST /api/v1/items/reassign": (ADMINS, {"from_user": "reviewer-1", "to_user": "admin"}),
    "GET /api/v1/inboxes/{slug}/working-hours": AUDITORS,
    "PUT /api/v1/inboxes/{slug}/working-hours": (ADMINS, HOURS),
    "DELETE /api/v1/inboxes/{slug}/working-hours": ADMINS,
}


def things(inbox, item):
    absences.save(OPERATOR, "reviewer-2", "reviewer-1", starts_at="2999-01-01T00:00Z")
    working_hours.save(OPERATOR, inbox, HOURS)
    return {}
