"""What Agent Inbox keeps in localStorage."""

import json

KEY = "lsv2_pt_s3cret"
LOCAL = {
    "id": "0b5f1c0e-7f0a-4c55-9a34-3f1d2c9e8a11",
    "graphId": "email_assistant",
    "deploymentUrl": "http://localhost:2024/",
    "selected": True,
    "createdAt": "2025-03-04T10:00:00.000Z",
}
HOSTED = {
    "id": "6d1e:refund",
    "graphId": "refund",
    "deploymentUrl": "https://refunds.invalid",
    "name": 'Café\'s "big" refunds',
    "selected": False,
    "tenantId": "c2a7",
    "createdAt": "2025-03-05T10:00:00.000Z",
}


def value(*entries):
    return json.dumps(entries or [LOCAL, HOSTED], ensure_ascii=False, separators=(",", ":"))


def storage(*entries):
    return {"theme": "dark", "inbox:agent_inboxes": value(*entries), "inbox:langchain_api_key": KEY}


def dump(*entries):
    return json.dumps(storage(*entries))
