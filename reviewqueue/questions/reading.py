"""Which rule or dialect reads a payload."""

import logging
from collections.abc import Sequence

from reviewqueue.lib.jsontext import MAX_DEPTH, Json, depth
from reviewqueue.questions import schemas, stages
from reviewqueue.questions.checking import reading_of
from reviewqueue.questions.dialects import DIALECTS, free, pauses, schema
from reviewqueue.questions.form import Checked, DialectInput, Form, NearMiss, see
from reviewqueue.questions.model import InvalidAnswer, Kind, RawQuestion, Reading
from reviewqueue.questions.rules.definition import InvalidRule, Rule, RuleOverBudget
from reviewqueue.questions.rules.dialect import mismatch, rule_form

logger = logging.getLogger(__name__)


def read(asked: RawQuestion, rules: Sequence[Rule] = (), *, send_strings: bool = False) -> Reading:
    """Never raises: a payload that nothing else reads takes a free answer."""
    if asked.kind == Kind.TOO_LARGE:
        return reading_of(pauses.too_large(asked.payload))
    # A breakpoint's payload wraps the state in one more level.
    if max(depth(asked.payload) - 1, depth(asked.response_schema)) > MAX_DEPTH:
        return reading_of(pauses.too_large(f"This is nested more than {MAX_DEPTH} levels deep."))
    if asked.kind == Kind.BREAKPOINT:
        return reading_of(pauses.at_breakpoint(asked.payload, asked.response_schema))
    seen = see(asked, send_strings=send_strings)
    try:
        if stage := stages.stage_of(asked):
            return reading_of(stages.stage_form(stage, asked.payload))
        return reading_of(_taught(seen, rules) or _detected(seen), seen.schema)
    except Exception:  # One odd payload must not stop a sync, or become unanswerable.
        logger.exception("A payload could not be read, so it takes a free answer.")
        return reading_of(free.read(seen, "The inbox could not work out what this question takes."))


def _taught(seen: DialectInput, rules: Sequence[Rule]) -> Form | None:
    for rule in rules:
        # Not on to detection: the rule may exist because detection gets this payload wrong.
        try:
            if not mismatch(rule, seen):
                return rule_form(rule, seen)
        except RuleOverBudget as error:
            return free.read(seen, f"The rule “{rule.name}” cannot be used here. {error}")
        except InvalidRule as error:
            why = f"The rule “{rule.name}” matches but cannot be used here. {error}"
            return free.read(seen, why)
    return None


def _detected(seen: DialectInput) -> Form:
    if seen.schema is not None and (flaw := schemas.flaw(seen.schema)):
        return free.read(seen, f"The agent's schema {flaw}, so the answer is not checked.")
    for name, dialect in DIALECTS.items():
        try:
            if form := dialect(seen):
                _require_sound_schemas(form)
                _require_agreement(form, seen.schema)
                return form
        except NearMiss as miss:
            return schema.read(seen) or free.read(seen, f"This looks like {name}, but {miss}.")
    return free.read(seen)


def _require_sound_schemas(form: Form) -> None:
    for part in form.question.parts:
        for each in (part.args_schema, *(choice.schema for choice in part.choices)):
            if each is not None and (flaw := schemas.flaw(each)):
                raise NearMiss(f"a schema in it {flaw}")


def _require_agreement(form: Form, response_schema: Json) -> None:
    """When a contract's kind of value can never fit the schema, the graph means the schema."""
    if response_schema is None or form.question.dialect == "schema":
        return
    parts = form.question.parts
    for position in range(max(len(part.choices) for part in parts)):
        trial = [Checked(p.choices[position % len(p.choices)], p.args, "text", {}) for p in parts]
        try:
            faults = schemas.violations(response_schema, form.write(trial, ""))
        except InvalidAnswer:
            continue
        if not faults:
            return
    raise NearMiss("its response_schema asks for something else")
