"""A waiting stage for the graphs in tests/graphs/stages.py."""

APPROVE, DENY = {"choice": "approve"}, {"choice": "deny", "text": "No record."}


def stage(**changes):
    choices = [
        {"id": "approve", "label": "Approve", "tone": "yes", "reply": "['approved']"},
        {"id": "deny", "label": "Deny", "tone": "no", "asks": "text", "reply": "['denied', text]"},
    ]
    where = {"key": "stage", "value": "WAITING", "show": ["amount"], "write": "log"}
    return {"name": "Check", **where, "choices": choices} | changes
