"""Whether a policy applies to a question."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.models import Item
from reviewqueue.policies import reads
from reviewqueue.policies.definition import PolicyDefinition
from reviewqueue.policies.edited_payload import edited_payload
from reviewqueue.questions.cel import expression
from reviewqueue.questions.cel.errors import BadExpression, MissingKey, OverBudget
from reviewqueue.questions.form import see
from reviewqueue.questions.model import Answer, Missing, Part, Question, RawQuestion
from reviewqueue.questions.wording import shown


@dataclass(frozen=True)
class Run:
    """What is known of the run that asked."""

    graph: str = ""
    metadata: JsonObject = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)  # Keys of its metadata, with the cause.

    @classmethod
    def of(cls, item: Item) -> "Run":
        stored = (item.content.metadata, item.content.dropped_metadata)
        return cls(item.thread.graph, *(json.loads(each.real()) for each in stored))


NO_RUN = Run()


@dataclass(frozen=True)
class Match:
    parts: int  # How many parts it surely matches.
    doubt: str  # Why it cannot be worked out for some part.
    covers_all: bool  # It surely matches every part, both as asked and as edited.

    @property
    def applies(self) -> bool:
        """If its condition cannot be evaluated, its demands apply but it gives no answer."""
        return bool(self.parts or self.doubt)


def match(
    definition: PolicyDefinition,
    asked: RawQuestion,
    question: Question,
    answers: Sequence[Answer] = (),
    run: Run = NO_RUN,
) -> Match:
    """On real values, never masks. With answers, the question as edited is tried as well."""
    payload = see(asked).payload
    reads_payload = reads.variable(definition.when, "payload")
    edited = (
        edited_payload(payload, asked.kind, question.parts, answers) if reads_payload else payload
    )
    payloads = [payload] if edited is payload or edited is Missing.VALUE else [payload, edited]
    sure, wholly, doubt = 0, 0, ""
    # An older run's value is no stand-in for a newer one that was dropped.
    metadata = {key: value for key, value in run.metadata.items() if key not in run.dropped}
    shared: JsonObject = {"node": asked.node, "graph": run.graph, "metadata": metadata}
    # has() on a dropped key would give false without an error, so such keys are checked first.
    unknown = [key for key in reads.tested_keys(definition.when) if key in run.dropped]
    evaluator = expression.Evaluator()  # One budget for all the parts.
    for index, part in enumerate(question.parts):
        if definition.actions and part.name not in definition.actions:
            # Only a known contract says for sure which of a payload's words is its action.
            if (question.rule or not question.recognised) and _mentions(
                payload, definition.actions
            ):
                read = "read by a rule as another action" if question.rule else "not recognised"
                doubt = f"The payload is {read}, but it names one of the actions."
            continue
        if unknown:
            doubt = _dropped(unknown[0], run)
            continue
        if edited is Missing.VALUE:
            doubt = "The condition reads the payload, which cannot be rebuilt with this edit."
        results, answer = [], answers[index] if index < len(answers) else None
        for each, args in product(payloads, _arguments(part, answer)):
            variables = {"payload": each, "action": part.name, "args": args, **shared}
            try:
                results.append(_holds(evaluator, definition.when, variables))
            except OverBudget as error:
                return Match(sure + any(results), f"The condition {error}.", covers_all=False)
            except BadExpression as error:
                key = error.key if isinstance(error, MissingKey) else None
                was_dropped = key in run.dropped and key in reads.metadata_keys(definition.when)
                doubt = _dropped(key, run) if key and was_dropped else f"The condition {error}."
        sure += any(results)
        wholly += all(results)
    return Match(sure, doubt, bool(sure) and wholly == len(question.parts) and not doubt)


def _dropped(key: str, run: Run) -> str:
    return (
        f"The condition reads the metadata key {shown(key)}, which was dropped: {run.dropped[key]}."
    )


def _holds(evaluator: expression.Evaluator, when: str, variables: JsonObject) -> bool:
    result = evaluator.evaluate(when, variables) if when else True
    if not isinstance(result, bool):
        raise BadExpression("gives something other than true or false")
    return result


def _arguments(part: Part, answer: Answer | None) -> Iterator[JsonObject]:
    yield part.args
    for changed in (answer.args, answer.value) if answer else ():
        if changed and isinstance(changed, dict):
            yield part.args | changed


def _mentions(value: Json, actions: Sequence[str]) -> bool:
    if isinstance(value, dict):
        return any(key in actions or _mentions(each, actions) for key, each in value.items())
    if isinstance(value, list):
        return any(_mentions(each, actions) for each in value)
    return value in actions
