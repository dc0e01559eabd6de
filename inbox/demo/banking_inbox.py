"""Tells an inbox where the banking graph waits, and what to show of it."""

from reviewqueue.core.access import Actor
from reviewqueue.inboxes import workflow
from reviewqueue.lib.jsontext import JsonObject
from reviewqueue.models import Inbox

WAITING = "WAITING_FOR_BACKGROUND_CHECK"
WORKFLOW: JsonObject = {
    "stages": [
        {
            "name": "Background check",
            "key": "stage",
            "value": WAITING,
            "show": ["account", "intent", "request", "credit_limit"],
            "title": "payload.intent == 'add_beneficiary' "
            "? 'Add ' + payload.request.name + ' as a beneficiary' "
            ": 'Raise a credit limit to €' + string(payload.request.new_limit)",
            "write": "background_check_result",
            "then": "run",
            "choices": [
                {
                    "id": "approve",
                    "label": "Approve",
                    "tone": "yes",
                    "reply": "{'status': 'approved', 'details': 'Checked by ' + reviewer}",
                },
                {
                    "id": "deny",
                    "label": "Deny",
                    "tone": "no",
                    "asks": "optional_text",
                    "reply": "{'status': 'denied', 'details': text}",
                },
            ],
        }
    ],
    "badges": ["intent"],
    "progress": {"key": "stage", "steps": ["COLLECTING_DETAILS", WAITING, "COMPLETED"]},
}


def set_up(actor: Actor, inbox: Inbox) -> None:
    workflow.save(actor, inbox, WORKFLOW)
