"""Every case of payloads.json, with the rule and the answers that deliver it.

The expected values are model-labelled, from reading the code of public graphs. Each rule is what
a preset builds from the case's payload.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from reviewqueue.questions.model import RawQuestion
from reviewqueue.questions.rules import PRESETS

REVIEWER = "reviewer-1"
PRESET = {preset.id: preset for preset in PRESETS}

# For each case that needs a rule: the preset, its settings, and what the reviewer answers.
TAUGHT = {
    "hi_missing_config": ("action_request", {}, {"choice": "accept"}),
    "hi_lookalike_wants_bool": ("true_false", {}, {"choice": "approve"}),
    "text_true_or_feedback": ("true_or_feedback", {}, {"choice": "approve"}),
    "options_bare_string": ("option_value", {}, {"choice": "Boat House"}),
    "options_wrapped_in_choice": (
        "option_value",
        {"key": "choice", "text_key": "feedback"},
        {"choice": "revise", "text": "Add March"},
    ),
    "options_objects_want_index": ("option_index", {}, {"choice": "0"}),
    "question_details_bool": ("true_false", {}, {"choice": "reject"}),
    "question_details_word": (
        "yes_no",
        {"yes_word": "approved", "no_word": "rejected"},
        {"choice": "approved"},
    ),
    "edit_content_bare_string": (
        "edit_text",
        {},
        {"choice": "edit", "args": {"content": "A photo of the harbour"}},
    ),
    "question_tool_call_update": ("tool_call", {}, {"choice": "update", "args": {"days": 5}}),
    "query_wants_data": (
        "text",
        {"key": "data"},
        {"choice": "submit", "text": "The one by the canal"},
    ),
    "decision_with_reviewer": (
        "verdict",
        {
            "key": "decision",
            "yes_word": "approved",
            "no_word": "rejected",
            "text_key": "reason",
            "reviewer_key": "reviewed_by",
        },
        {"choice": "rejected", "text": "Wrong total"},
    ),
    "json_string_wants_keyword": (
        "fixed",
        {"value": "confirmed", "kind": "text"},
        {"choice": "continue"},
    ),
    "null_payload": ("fixed", {}, {"choice": "continue"}),
}


@dataclass(frozen=True)
class Case:
    name: str
    payload: object
    response_schema: object
    rule: dict | None  # It names no node, so it matches wherever a graph asks the payload.
    answers: list  # In the API's form.
    accepted: list  # The graph must receive one of these.

    @property
    def asked(self):
        return RawQuestion(self.payload, self.response_schema)


def _case(listed):
    name, payload, schema = listed["name"], listed["payload"], listed.get("response_schema")
    rule, answers = None, listed.get("answers")
    if listed.get("needs_rule"):
        preset, values, answer = TAUGHT[name]
        rule = PRESET[preset].build(RawQuestion(payload, schema), {"name": name, **values})
        answers = [answer]
    accepted = [listed["resume"], *listed.get("also_accepted", [])]
    return Case(name, payload, schema, rule, answers, accepted)


_LISTED = json.loads((Path(__file__).parent.parent / "payloads.json").read_text(encoding="utf-8"))
CASES = [_case(listed) for listed in _LISTED]
CASE = {case.name: case for case in CASES}
