"""What each release stored: a data folder, its backup and export, and what it said of them.

The keys, the password and the token here open nothing but these example folders.
"""

API_KEY = "example-key-of-the-deployment"
PASSWORD = "correct-horse-battery"
# What the API said then, it must go on saying.
CALLS = (
    "/items?limit=200",
    "/inboxes",
    "/groups",
    "/inboxes/payments/rules",
    "/inboxes/payments/policies",
    "/inboxes/payments/personal-data",
    "/inboxes/payments/workflow",
    "/inboxes/payments/actions",
    "/inboxes/payments/channels",
    "/inboxes/payments/working-hours",
    "/inboxes/tools/reasons",
    "/absences",
    "/examples",
    "/users",
    "/audit?limit=200",
)
