"""The page's form for a policy. It gives JSON, which is checked as the API's is."""

import re
from decimal import Decimal
from typing import Any

from django import forms
from django.http import QueryDict

from reviewqueue.core import access
from reviewqueue.lib.errors import Invalid, Refused
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.models import Group, Inbox
from reviewqueue.policies import conditions, durations, preview
from reviewqueue.policies.conditions import Row
from reviewqueue.policies.definition import (
    CONDITION_NAMES,
    STARTER_KEYS,
    ApprovalStage,
    PolicyDefinition,
    SetAnswer,
    mistakes,
    parse_policy,
    parse_scope,
    refuse_contradictions,
)

_ANSWERS = [("approve", "Approve"), ("refuse", "Refuse"), ("choice", "A choice, by its id")]
# The fields of the form that have another name in a policy's JSON.
_FIELDS = {
    "bar_starter": "starter_keys",
    "deadline.after": "after",
    "deadline.escalate_to": "escalate_to",
    "deadline.default": "default",
    "deadline.default.choice": "default_choice",
    "deadline.default.text": "default_text",
    "deadline.default_after": "default_after",
    "automatic.choice": "automatic_choice",
    "automatic.text": "automatic_text",
}


def _line(label: str, hint: str = "", example: str = "") -> forms.CharField:
    widget = forms.TextInput({"placeholder": example, "autocomplete": "off"})
    return forms.CharField(label=label, help_text=hint, required=False, widget=widget)


def _lines(label: str, hint: str = "", **attributes: str) -> forms.CharField:
    widget = forms.Textarea({"rows": "1", **attributes})
    return forms.CharField(label=label, help_text=hint, required=False, widget=widget)


def _tick(label: str, hint: str = "") -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=hint, required=False)


class PolicyForm(forms.Form):
    name = _line("Name", example="Large payments")
    other_actions = _lines("Other actions", "One to a line, for those that have not come up yet.")
    when = _lines(
        "CEL expression",
        f"It can use {', '.join(CONDITION_NAMES)}. It and the conditions above must all be true.",
        spellcheck="false",
    )
    approvals = forms.IntegerField(label="Different people who must approve", required=False)
    bar_starter = _tick("Whoever started the run cannot approve")
    starter_keys = _lines(
        "Metadata keys that say who started the run",
        f"One to a line. If left empty: {', '.join(STARTER_KEYS)}.",
    )
    require_reason = _tick("A refusal needs a reason")
    feedback_by_one = _tick(
        "One person can ask for a redraft",
        "They use Respond on a tool call or a HumanInterrupt. Every matching policy must allow it.",
    )
    no_slack = _tick("It cannot be decided in Slack")
    assign_to = forms.ChoiceField(label="Assign to a person", required=False)
    assign_to_group = forms.ChoiceField(label="Assign to a group", required=False)
    priority = forms.IntegerField(help_text="From -100 to 100. Higher is first.", required=False)
    after = _line("Due after", "Such as 90s, 15m, 4h or 2d.")
    working_hours = _tick(
        "Count only the inbox's working hours",
        "With eight-hour days, 8h is one working day, and 1d (24 hours) is three.",
    )
    escalate_to = forms.ChoiceField(label="Then escalate to", required=False)
    default = forms.ChoiceField(
        label="Then a default answer", choices=[("", "None"), *_ANSWERS], required=False
    )
    default_after = _line("Give it after a further", "If left empty, it is given at the deadline.")
    default_choice = _line("Id of the default choice")
    default_text = _lines("Text of the default answer", "For a choice that takes a reason.")
    automatic = forms.ChoiceField(
        label="Automatic answer", choices=[("", "None: people decide"), *_ANSWERS], required=False
    )
    automatic_choice = _line("Id of the choice")
    automatic_text = _lines("Text of the answer", "For a choice that takes a reason.")
    dry_run = _tick("Dry run", "People still decide, and the list shows how often they agree.")
    spot_check = forms.DecimalField(
        label="Spot checks, in %",
        help_text="The share that a person still decides.",
        min_value=0,
        max_value=100,
        required=False,
    )

    def __init__(self, data: QueryDict | None, inbox: Inbox, definition: PolicyDefinition) -> None:
        """It shows the definition until there is data."""
        rows, rest = conditions.read(definition.when)
        super().__init__(data, initial=_initial(definition) | {"when": rest}, label_suffix="")
        self.shown = definition
        self.rows = _posted_rows(data) if data else rows or [Row()]
        self.stages = _posted_stages(data) if data else list(definition.stages)
        self.list_errors: dict[str, str] = {}
        self.groups = list(Group.objects.values_list("name", flat=True))
        deciders = set(access.deciders(inbox).values_list("username", flat=True))
        for name, names in (
            ("assign_to", sorted((deciders | {definition.assign_to}) - {""})),
            ("assign_to_group", self.groups),
            ("escalate_to", self.groups),
        ):
            field: Any = self.fields[name]
            field.choices = [("", "Nobody"), *((each, each) for each in names)]
        ticked = [*definition.actions, *(data.getlist("actions") if data else ())]
        self.fields["actions"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in sorted({*preview.common_actions(inbox), *ticked})],
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )

    def scope(self) -> PolicyDefinition:
        return parse_scope(self._scope()) if self.is_bound else self.shown

    def unnamed(self) -> PolicyDefinition:
        """A preview does not wait for a name."""
        if self.is_bound:
            return parse_policy(self.definition() | {"name": "Unnamed"})
        _refuse_mistakes(self.shown)
        refuse_contradictions(self.shown)
        return self.shown

    def definition(self) -> JsonObject:
        if not self.is_valid():
            name, errors = next(iter(self.errors.items()))
            raise Invalid(f"{self[name].label}: {errors[0]}")
        given = self.cleaned_data
        deadline = _without_blanks(
            after=given["after"],
            escalate_to=given["escalate_to"],
            default=self._answer("default"),
            default_after=given["default_after"] if given["default"] else None,
            working_hours=given["working_hours"],
        )
        if automatic := self._answer("automatic"):
            share = float((given["spot_check"] or 0) / 100)
            automatic |= _without_blanks(dry_run=given["dry_run"], spot_check=share or None)
        terms = _without_blanks(
            name=given["name"],
            **self._scope(),
            approvals=given["approvals"],
            stages=[_without_blanks(group=s.group, approvals=s.approvals) for s in self.stages],
            bar_starter=given["bar_starter"] and (_listed(given["starter_keys"]) or True),
            require_reason=given["require_reason"],
            feedback_by_one=given["feedback_by_one"],
            assign_to=given["assign_to"],
            assign_to_group=given["assign_to_group"],
            priority=given["priority"],
            deadline=deadline,
            automatic=automatic,
        )
        return terms | ({"slack": False} if given["no_slack"] else {})

    def refuse(self, refusal: Refused) -> None:
        key = getattr(refusal, "field", None) or ""
        name, message = _FIELDS.get(key, key), str(refusal).replace(f'"{key}"', "This", 1)
        if key.startswith(("conditions", "stages")):
            self.list_errors[key.partition("[")[0]] = message
        elif name in self.fields:
            self.add_error(name, message)

    def explained(self, refusal: Refused) -> str:
        """With the field's label in place of its key."""
        key = getattr(refusal, "field", None) or ""
        name = _FIELDS.get(key, key)
        label = self[name].label if name in self.fields else "A stage's count"
        return str(refusal).replace(f'"{key}"', f"“{label}”", 1)

    def _scope(self) -> JsonObject:
        if wrong := self.errors.keys() & {"actions", "other_actions", "when"}:
            raise Invalid(str(self.errors[min(wrong)][0]))
        given = self.cleaned_data
        rows = [row for row in self.rows if not row.is_blank]
        scope = _without_blanks(
            actions=[*given["actions"], *_listed(given["other_actions"])],
            when=conditions.write(rows, _as_typed(given["when"])),
        )
        _refuse_mistakes(parse_scope(scope))
        return scope

    def _answer(self, name: str) -> JsonObject:
        kind, choice = self.cleaned_data[name], self.cleaned_data[f"{name}_choice"]
        if not kind:
            return {}
        if kind == "choice" and not choice:
            raise Invalid("Give the id of the choice, such as approve.", f"{name}_choice")
        which = {"choice": choice} if kind == "choice" else {"verdict": kind}
        return _without_blanks(**which, text=_as_typed(self.cleaned_data[f"{name}_text"]))


def _refuse_mistakes(definition: PolicyDefinition) -> None:
    if found := mistakes(definition):
        raise Invalid(found[0], "when")


def _initial(definition: PolicyDefinition) -> dict[str, object]:
    own_keys = () if definition.bar_starter == STARTER_KEYS else definition.bar_starter
    shown: dict[str, object] = {
        "name": definition.name,
        "actions": list(definition.actions),
        "approvals": definition.approvals or None,
        "bar_starter": bool(definition.bar_starter),
        "starter_keys": "\n".join(own_keys),
        "require_reason": definition.require_reason,
        "feedback_by_one": definition.feedback_by_one,
        "no_slack": not definition.slack,
        "assign_to": definition.assign_to,
        "assign_to_group": definition.assign_to_group,
        "priority": definition.priority,
        "dry_run": True,
        "spot_check": 10,
    }
    if deadline := definition.deadline:
        shown |= {"after": durations.written(deadline.after), "escalate_to": deadline.escalate_to}
        shown["working_hours"] = deadline.working_hours
        if deadline.default:
            shown |= _initial_answer("default", deadline.default)
        if deadline.default_after:
            shown["default_after"] = durations.written(deadline.default_after)
    if automatic := definition.automatic:
        percent = f"{(Decimal(str(automatic.spot_check)) * 100).normalize():f}"
        shown |= {"dry_run": automatic.dry_run, "spot_check": percent}
        shown |= _initial_answer("automatic", automatic.answer)
    return shown


def _initial_answer(name: str, answer: SetAnswer) -> dict[str, str]:
    return {
        name: answer.verdict or "choice",
        f"{name}_choice": answer.choice,
        f"{name}_text": answer.text,
    }


def _posted_rows(data: QueryDict) -> list[Row]:
    posted = _posted(data, "condition", ("argument", "comparison", "value"))
    rows = [Row(*cells) for cells in posted]
    return [*rows, Row()] if data.get("add") == "condition" else rows


def _posted_stages(data: QueryDict) -> list[ApprovalStage]:
    stages = [
        ApprovalStage(group, int(count) if re.fullmatch("[0-9]{1,4}", count) else 0)
        for group, count in _posted(data, "stage", ("group", "count"))
    ]
    return [*stages, ApprovalStage("")] if data.get("add") == "stage" else stages


def _posted(data: QueryDict, kind: str, columns: tuple[str, ...]) -> list[list[str]]:
    """The rows of a list, without the one whose button to remove it was pressed."""
    rows = zip(*(data.getlist(column) for column in columns), strict=False)
    return [
        [cell.strip() for cell in row]
        for number, row in enumerate(rows, 1)
        if data.get("drop") != f"{kind}-{number}"
    ]


def _as_typed(text: str) -> str:
    return text.replace("\r\n", "\n")


def _listed(text: str) -> list[Json]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _without_blanks(**values: Json) -> JsonObject:
    """A zero stays, since a priority can be one."""
    return {key: value for key, value in values.items() if value or type(value) is int}
