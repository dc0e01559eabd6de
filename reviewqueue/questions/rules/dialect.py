"""A rule at work on one payload."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from reviewqueue.lib.jsontext import Json, JsonObject, same
from reviewqueue.questions.cel.errors import MissingKey
from reviewqueue.questions.cel.expression import Evaluator
from reviewqueue.questions.checking import reading_of
from reviewqueue.questions.form import Checked, DialectInput, Form, see
from reviewqueue.questions.model import (
    Asks,
    Choice,
    InvalidAnswer,
    Kind,
    Part,
    Problem,
    Question,
    RawQuestion,
    Reading,
)
from reviewqueue.questions.rules.definition import (
    MAX_CHOICES,
    Button,
    Expression,
    FixedChoice,
    InvalidRule,
    ListedChoices,
    Rule,
    RuleOverBudget,
)
from reviewqueue.questions.wording import (
    action_name,
    choice_ids,
    headline,
    one_line,
    outline,
    shown,
)


@dataclass(frozen=True)
class _Offer:
    word: str
    label: str
    button: Button
    element: JsonObject  # `option` and `index`, for a choice made from a list.


def try_rule(rule: Rule, asked: RawQuestion) -> Reading:
    """What one rule makes of a question. Raises InvalidRule to say why it makes nothing."""
    if asked.kind != Kind.INTERRUPT:
        raise InvalidRule(
            "Rules do not apply to breakpoints, waiting stages, or payloads too large to show."
        )
    seen = see(asked)
    if reason := mismatch(rule, seen):
        raise InvalidRule(f"This rule does not match the question: {reason}")
    return reading_of(rule_form(rule, seen), seen.schema)


def mismatch(rule: Rule, seen: DialectInput) -> str:
    """Why the rule does not match, or "" when it does. Raises RuleOverBudget if that is unknown."""
    try:
        verdict = rule.when.evaluate({"payload": seen.payload, "node": seen.node}, Evaluator())
    except RuleOverBudget:
        raise
    except InvalidRule as error:
        return str(error)
    return "" if verdict is True else f'"when" gives {shown(verdict)}, and must give true.'


def takes(rule: Rule, seen: DialectInput) -> bool:
    """Whether later rules are skipped: this one matches, or its `when` is past its budget."""
    try:
        return not mismatch(rule, seen)
    except RuleOverBudget:
        return True


def rule_form(rule: Rule, seen: DialectInput) -> Form:
    scope: JsonObject = {"payload": seen.payload, "node": seen.node}
    laid_out, evaluator = outline(seen), Evaluator()
    heading = _text(rule.title, scope, evaluator) if rule.title else laid_out.title
    description = (
        _text(rule.description, scope, evaluator) if rule.description else laid_out.description
    )
    args = rule.args.evaluate(scope, evaluator) if rule.args else laid_out.args
    if not isinstance(args, dict):
        raise InvalidRule(f'"args" gives {shown(args)}, and must give a map.')
    name = _text(rule.action, scope, evaluator) if rule.action else action_name(seen.payload)
    offers = _offers(rule, scope, evaluator)
    choices = tuple(
        Choice(key, offer.label, offer.button.tone, offer.button.asks, offer.button.hint)
        for key, offer in offers.items()
    )

    def reply(answer: Checked, reviewer: str, evaluator: Evaluator) -> Json:
        offer = offers[answer.choice.id]
        given: JsonObject = {"args": answer.args, "text": answer.text, "reviewer": reviewer}
        return offer.button.reply.evaluate(given | offer.element | scope, evaluator)

    def write(answers: Sequence[Checked], reviewer: str) -> Json:
        try:
            return reply(answers[0], reviewer, Evaluator())
        except InvalidRule as error:
            message = f"The rule “{rule.name}” cannot make a reply of this answer: {error}"
            raise InvalidAnswer(
                Problem(f"{message} Change the answer, or ask an admin.", 0)
            ) from None

    for choice in choices:
        trial = Checked(choice, args, "1" if choice.asks is Asks.TEXT else "")
        try:
            _try_button(reply, trial, evaluator)
        except RuleOverBudget:
            # The shared budget ran out. A real answer gets its own, so try this button with a new
            # one, and leave the remaining buttons untried.
            _try_button(reply, trial, Evaluator())
            break
    title = (headline(heading) if rule.title else heading) or laid_out.title
    question = Question(
        "rule",
        title,
        (Part(name, args, choices),),
        "" if description == title else description,
        _unshown(seen.payload, [title, description], args) or None,
        rule=rule.name,
    )
    return Form(question, write, [[o.button.reply.source, o.element] for o in offers.values()])


def _try_button(
    reply: Callable[[Checked, str, Evaluator], Json], trial: Checked, evaluator: Evaluator
) -> None:
    """A button that can never work fails now, and not when it is pressed."""
    try:
        reply(trial, "reviewer", evaluator)
    except RuleOverBudget:
        raise
    except InvalidRule as error:
        # Other failures may be down to the trial's own input, as with `timestamp(text)`.
        misspelt = isinstance(error.__cause__, MissingKey) and error.__cause__.key != trial.text
        if misspelt or trial.choice.asks is Asks.NOTHING:
            raise


def _offers(rule: Rule, scope: JsonObject, evaluator: Evaluator) -> dict[str, _Offer]:
    fixed = [choice.id for choice in rule.choices if isinstance(choice, FixedChoice)]
    offers: dict[str, _Offer] = {}
    for choice in rule.choices:
        if isinstance(choice, FixedChoice):
            offers[choice.id] = _Offer(choice.id, choice.label, choice.button, {})
        else:
            listed = list(_listed(choice, scope, evaluator))
            ids = choice_ids((offer.word for offer in listed), taken={*fixed, *offers})
            offers.update(zip(ids, listed, strict=True))
    if not offers:
        raise InvalidRule('"choices" is empty here, because "each" gives an empty list.')
    return offers


def _listed(choices: ListedChoices, scope: JsonObject, evaluator: Evaluator) -> Iterator[_Offer]:
    options = choices.each.evaluate(scope, evaluator)
    if not isinstance(options, list | dict) or len(options) > MAX_CHOICES:
        wanted = f"a list or a map of at most {MAX_CHOICES} options"
        raise InvalidRule(f'"{choices.each.key}" gives {shown(options)}, and must give {wanted}.')
    for index, option in options.items() if isinstance(options, dict) else enumerate(options):
        element: JsonObject = {"option": option, "index": index}
        word = option if isinstance(option, str) and isinstance(index, int) else str(index)
        if choices.id:
            word = _plain(choices.id.evaluate(element | scope, evaluator))
        label = _plain(
            choices.label.evaluate(element | scope, evaluator) if choices.label else option
        )
        yield _Offer(word, one_line(label) or shown(label), choices.button, element)


def _plain(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _text(expression: Expression, scope: JsonObject, evaluator: Evaluator) -> str:
    value = expression.evaluate(scope, evaluator)
    if isinstance(value, dict | list):
        raise InvalidRule(f'"{expression.key}" gives {shown(value)}, and must give text.')
    return "" if value is None else _plain(value)


def _unshown(payload: Json, texts: list[str], args: JsonObject) -> JsonObject:
    """A rule chooses what stands out, and cannot hide the rest."""
    fields = payload if isinstance(payload, dict) else {} if payload is None else {"value": payload}
    return {
        key: value
        for key, value in fields.items()
        if not (value and value in texts) and not (key in args and same(args[key], value))
    }
