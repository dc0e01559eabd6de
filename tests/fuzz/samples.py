"""Good input for each parser, which the tests then damage."""

from tests.delivery.stages.stages import stage
from tests.questions.cases import CASES
from tests.sources.ag_ui import wire

SCHEMA = {
    "type": "object",
    "$defs": {"a": {"type": "object", "properties": {"next": {"$ref": "#/$defs/a"}}}},
    "properties": {
        "amount": {"type": "number", "minimum": 0, "multipleOf": 0.5, "default": 1},
        "day": {"type": "string", "format": "date"},
        "code": {"anyOf": [{"type": "string", "pattern": "^a"}, {"type": "null"}]},
        "size": {"oneOf": [{"const": 1, "title": "Small"}, {"const": 2, "title": "Large"}]},
        "tags": {"type": "array", "items": {"enum": ["a", "b"]}, "uniqueItems": True},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/a"}, "minItems": 1},
        "urgent": {"type": "boolean"},
    },
    "required": ["amount"],
}
PAYMENT = {
    "action_request": {
        "action": "pay",
        "args": {"amount": 5, "to": "payee@example.com", "lines": [{"units": 1.5}], "note": None},
    },
    "config": {f"allow_{each}": True for each in ("accept", "edit", "respond", "ignore")},
    "description": "# Pay\nCall **+44 20 7946 0958** about card 4111 1111 1111 1111.",
}
QUESTIONS = [
    *([case.payload, case.response_schema] for case in CASES),
    *[["Fill this in", SCHEMA], [PAYMENT, None]] * 6,
]
PERSONAL_DATA = {
    "mask": ["email", "phone", "card", "iban"],
    "patterns": [{"name": "order", "pattern": "PO-[0-9]+"}],
    "phone_country": "GB",
    "retention_days": 30,
}

DRAFT = {"type": "draft", "task": "Reply", "draft": "Dear customer"}
RULE = {
    "name": "Draft",
    "when": "payload.type == 'draft'",
    "title": "payload.task",
    "description": "payload.draft",
    "args": "{'draft': payload.draft}",
    "choices": [
        {"id": "approve", "label": "Approve", "tone": "yes", "reply": "{'by': reviewer}"},
        {"id": "edit", "label": "Edit", "tone": "yes", "asks": "args", "reply": "args.draft"},
        {"id": "reject", "label": "Reject", "tone": "no", "asks": "text", "reply": "[text]"},
    ],
}
RULES = [(RULE, DRAFT), *((case.rule, case.payload) for case in CASES if case.rule)]
POLICIES = [
    {"name": "Two", "actions": ["pay"], "when": "args.amount > 1", "approvals": 2},
    {"name": "Staged", "stages": [{"approvals": 1}], "bar_starter": ["by"], "require_reason": True},
    {"name": "Urgent", "priority": 5, "assign_to": "reviewer-1"},
    {"name": "Late", "deadline": {"after": "4h", "default": {"verdict": "refuse", "text": "No"}}},
    {
        "name": "Small",
        "when": "args.amount < 9",
        "automatic": {"choice": "accept", "spot_check": 0},
    },
]
ACTION_VIEWS = {
    "actions": [
        {"action": "pay", "view": "shell", "arguments": {"command": "to"}, "headline": "{amount}"}
    ]
}
WORKFLOW = {
    "stages": [stage(then="run", title="string(payload.amount)")],
    "badges": ["intent"],
    "progress": {"key": "stage", "steps": ["WAITING", "DONE"]},
}

_CALL, _INTERRUPT = wire.tool_call("a", "pay", {"amount": 5})
_CALLED = {"toolCalls": [{"id": "call-a", "function": {"name": "pay", "arguments": "{}"}}]}
AG_UI_RUNS = [
    [wire.STARTED | {"input": {"forwardedProps": {}}}, *_CALL, wire.outcome(_INTERRUPT)],
    [{"type": "MESSAGES_SNAPSHOT", "messages": [_CALLED]}, wire.outcome(_INTERRUPT)],
    [wire.outcome(wire.confirmation("a", expiresAt="2999-01-01T00:00:00Z"))],
    [wire.langgraph_event("a", PAYMENT), wire.outcome(wire.langgraph_interrupt("a", PAYMENT))],
    [{"type": "STATE_SNAPSHOT", "snapshot": {}}, wire.trpc_interrupt("a", "Go?"), wire.FINISHED],
]
