"""The controls of an open item, and the answers that a post of them means.

Each part has at most one choice whose fields are drawn. A post says which that was, so anything
typed there is sent with that choice, or set aside while another is shown. No other choice is sent
until the reviewer has discarded it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from reviewqueue.display import render_diff
from reviewqueue.fields import FreeForm, ValueForm
from reviewqueue.items import quick_answers
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json
from reviewqueue.questions.model import Answer, Asks, Choice, Missing, Part, Problem, Question, Tone
from reviewqueue.sources.langgraph.fidelity import rounding_warning
from reviewqueue.web.set_aside import ASIDE, read_aside, write_aside

_TEXTS = (Asks.TEXT, Asks.OPTIONAL_TEXT)


@dataclass(frozen=True)
class Button:
    """Choices are posted by position, since their ids are an agent's text."""

    name: str  # "send" decides; "pick" draws the choice's fields first.
    value: str
    label: str
    choice: Choice
    primary: bool = False
    exact: str = ""
    key: str = ""
    sends_fields: bool = False

    @property
    def may_approve(self) -> bool:
        """All that sends, but for a refusal and a reply. The graph may read any value as yes."""
        replies = self.choice.tone == Tone.NEUTRAL and self.choice.asks in _TEXTS
        return self.name == "send" and self.choice.tone != Tone.NO and not replies


class PartForm:
    def __init__(
        self,
        index: int,
        part: Part,
        html: str,
        posted: Mapping[str, str],
        draft: Answer | None = None,
    ) -> None:
        self.index, self.part, self.description = index, part, html
        self.prefix = f"p{index}"
        self.errors: list[str] = []
        self.text_errors: list[str] = []
        self._posted = posted
        self.drawn = self.at(posted.get(f"{self.prefix}-drawn"))
        self.chosen = self.at(posted.get(f"{self.prefix}-choice"))
        self.fixed_value: Json | Missing = Missing.VALUE
        discards = posted.get("discard") == str(index)
        kept = read_aside("" if discards else posted.get(f"{self.prefix}{ASIDE}", ""))
        self._aside = {position: fields for position, fields in kept.items() if self.at(position)}
        self.draft = draft if draft and _can_fill_in(part, draft) else None
        if self.draft and not posted:
            self.drawn = self.chosen = part.choice(self.draft.choice)
        self.draw(self.drawn or self.default, keep=self.drawn is not None)

    def at(self, position: str | None) -> Choice | None:
        return {str(n): choice for n, choice in enumerate(self.part.choices)}.get(position or "")

    @property
    def default(self) -> Choice | None:
        """A question that is mainly to be filled in shows its fields at once."""
        first = self.part.choices[0]
        return first if first.asks not in (Asks.NOTHING, Asks.OPTIONAL_TEXT) else None

    @property
    def has_no_alternative(self) -> bool:
        return self.part.choices == (self.default,)

    @property
    def approval(self) -> Choice | None:
        return quick_answers.approval(self.part)

    def label(self, choice: Choice) -> str:
        """On the control that selects a choice, which for an edit is not the one that sends."""
        edits = [each for each in self.part.choices if each.asks == Asks.ARGS]
        return "Edit" if edits == [choice] else choice.label

    def options(self) -> list[tuple[str, Choice]]:
        return [(self.label(choice), choice) for choice in self.part.choices]

    def switch(self, choice: Choice | None, *, set_aside: bool = True) -> None:
        """Draws a choice with whatever was typed for it before."""
        if set_aside and self.typed_something:
            own = tuple(f"{self.prefix}-{each}" for each in ("a-", "v-", "text"))
            typed = {name: text for name, text in self._posted.items() if name.startswith(own)}
            self._aside[self.drawn_position] = typed
        earlier = self._aside.pop(str(self.part.choices.index(choice)) if choice else "", None)
        self._posted = earlier or {}
        self.draw(choice, keep=earlier is not None)

    @property
    def set_aside(self) -> list[Choice]:
        return [choice for position in self._aside if (choice := self.at(position))]

    @property
    def set_aside_labels(self) -> str:
        return " and ".join(f"“{self.label(choice)}”" for choice in self.set_aside)

    @property
    def set_aside_fields(self) -> str:
        return write_aside(self._aside)

    def draw(self, choice: Choice | None, *, keep: bool = False) -> None:
        posted = (self._posted or None) if keep else None
        self.drawn = choice
        filled_in = [*self.set_aside, *([choice] if keep and choice else [])]
        if self.draft and self.draft.choice not in (each.id for each in filled_in):
            self.draft = None
        start = self.drawn_draft or Answer("")
        self.fields: ValueForm | FreeForm | None = None
        self.text = (
            (posted or {}).get(f"{self.prefix}-text", start.text or "").replace("\r\n", "\n")
        )
        if choice and choice.asks == Asks.ARGS:
            self.fields = ValueForm(
                f"{self.prefix}-a",
                schema=self.part.args_schema,
                initial=self.part.args | (start.args or {}),
                posted=posted,
            )
        elif choice and choice.asks == Asks.VALUE and choice.schema is None:
            self.fields = FreeForm(
                f"{self.prefix}-v",
                suggestions=choice.suggestions,
                posted=posted,
                initial=start.value,
            )
        elif choice and choice.asks == Asks.VALUE:
            self.fields = ValueForm(
                f"{self.prefix}-v", schema=choice.schema, initial=start.value, posted=posted
            )

    @property
    def drawn_draft(self) -> Answer | None:
        return (
            self.draft if self.draft and self.drawn and self.draft.choice == self.drawn.id else None
        )

    @property
    def drawn_position(self) -> str:
        return str(self.part.choices.index(self.drawn)) if self.drawn else ""

    @property
    def edits(self) -> bool:
        return bool(self.drawn and self.drawn.asks == Asks.ARGS)

    @property
    def takes_text(self) -> bool:
        return bool(self.drawn and self.drawn.asks in _TEXTS)

    @property
    def diff(self) -> str:
        if not (self.edits and self.fields) or self.fields.value is Missing.VALUE:
            return ""
        return render_diff(self.part.args, self.fields.value)

    @property
    def typed_something(self) -> bool:
        filled_in = self.fields and (self.fields.changed or self.drawn_draft)
        return bool((self.takes_text and self.text.strip()) or filled_in)

    @property
    def warning(self) -> str:
        """About what has been typed. The item warns of its own arguments."""
        value = self.fields.value if self.fields else Missing.VALUE
        if value is Missing.VALUE or rounding_warning(self.part.args):
            return ""
        return rounding_warning(value)

    def answer(self) -> Answer | None:
        """None, with the reason beside its field, when the post is not yet an answer."""
        choice = self.chosen
        if choice is None:
            self.errors.append("Choose what to do with this.")
            return None
        if self.fixed_value is not Missing.VALUE:
            return Answer(choice.id, value=self.fixed_value)
        if self.set_aside:
            if choice != self.drawn:
                self.switch(choice)
            if self.set_aside:
                self.errors.append(
                    f"“{choice.label}” would leave out what you entered for "
                    f"{self.set_aside_labels}. Discard it first."
                )
            else:
                self.errors.append("Check these fields, then send again.")
            return None
        if choice != self.drawn:
            if self.drawn and self.typed_something:
                self.errors.append(
                    f"“{choice.label}” would leave out what you entered for "
                    f"“{self.label(self.drawn)}”. Send that, or clear it first."
                )
                return None
            if choice.asks != Asks.NOTHING:
                self.draw(choice)
            if choice.asks == Asks.VALUE:  # Its defaults would go out unseen.
                self.errors.append("Check these fields, then send again.")
                return None
        if choice.asks in _TEXTS:
            return Answer(choice.id, text=self.text if self.text.strip() else None)
        if choice.asks == Asks.NOTHING or self.fields is None:
            return Answer(choice.id)
        if not self.fields.is_valid or self.fields.value is Missing.VALUE:
            return None
        if choice.asks == Asks.VALUE:
            return Answer(choice.id, value=self.fields.value)
        return self._edit(choice, self.fields.value)

    def _edit(self, choice: Choice, edited: Json) -> Answer | None:
        original = self.part.args
        if not isinstance(edited, dict) or original.keys() - edited.keys():
            self.errors.append("An edit can change the arguments, but cannot leave any out.")
            return None
        changed = {
            name: value
            for name, value in edited.items()
            if name not in original or not jsontext.same(value, original[name])
        }
        return Answer(choice.id, args=changed)

    def add_problem(self, problem: Problem) -> None:
        if problem.field == "text" and self.takes_text:
            self.text_errors.append(problem.message)
        elif self.fields and (problem.path or problem.field == "value"):
            self.fields.add_error(problem.path, problem.message)
        else:
            self.errors.append(problem.message)


class AnswerForm:
    def __init__(
        self,
        question: Question,
        descriptions: Sequence[str],
        posted: Mapping[str, str] | None = None,
        drafts: Mapping[int, Answer] | None = None,
    ) -> None:
        """A draft, by its part's index, stands in the place of that part's blank fields."""
        posted, drafts = posted or {}, drafts or {}
        self.errors: list[str] = []
        self.parts = [
            PartForm(index, part, html, posted, drafts.get(index))
            for index, (part, html) in enumerate(zip(question.parts, descriptions, strict=True))
        ]
        self.single = self.parts[0] if len(self.parts) == 1 else None
        self.sending = "send" in posted
        self.approves_all = posted.get("send") == "all"
        if self.single:
            self._read_single(self.single, posted)
        else:
            self._read_several(posted)

    def _read_single(self, part: PartForm, posted: Mapping[str, str]) -> None:
        position, _, fixed = posted.get("send", "").partition(":")
        if "pick" in posted:
            picked = part.at(posted["pick"])
            part.switch(picked or part.default, set_aside=picked is not None)  # Cancel drops it.
        elif "reset" in posted:
            part.draw(part.drawn)
        part.chosen = part.at(position) if self.sending else part.drawn
        if part.chosen and _is_boolean(part.chosen):
            part.fixed_value = {"true": True, "false": False}.get(fixed, Missing.VALUE)

    def _read_several(self, posted: Mapping[str, str]) -> None:
        for part in self.parts:
            if posted.get("reset") == str(part.index):
                part.draw(part.drawn)
            if part.has_no_alternative:
                part.chosen = part.default
            if not self.sending and part.chosen and part.chosen != part.drawn:
                part.switch(part.chosen)

    @property
    def has_draft(self) -> bool:
        return any(part.drawn_draft for part in self.parts)

    @property
    def can_approve_all(self) -> bool:
        return len(self.parts) > 1 and all(part.approval for part in self.parts)

    def answers(self) -> list[Answer] | None:
        if self.approves_all:
            if not self.can_approve_all or any(
                part.chosen not in (None, part.approval) for part in self.parts
            ):
                self.errors.append(
                    "You chose something else for some of these, so they were not all approved. "
                    "Use “Send answers” to send what you chose."
                )
                return None
            for part in self.parts:
                part.chosen = part.approval
        found = [part.answer() for part in self.parts]
        complete = [answer for answer in found if answer]
        return complete if len(complete) == len(found) else None

    def add_problems(self, problems: Sequence[Problem]) -> None:
        for problem in problems:
            if problem.part is not None and problem.part < len(self.parts):
                self.parts[problem.part].add_problem(problem)
            elif self.single:
                self.single.add_problem(problem)
            else:
                self.errors.append(problem.message)

    @property
    def shows_fields(self) -> bool:
        """A yes-or-no value is two buttons, and needs no field."""
        return not (self.single and self.single.drawn and _is_boolean(self.single.drawn))

    @property
    def shows_exact_value(self) -> bool:
        drawn = self.single.drawn if self.single else None
        return bool(drawn and drawn.asks == Asks.VALUE and self.shows_fields)

    @property
    def can_cancel(self) -> bool:
        return bool(self.single and self.single.drawn != self.single.default)

    def buttons(self) -> list[Button]:
        """For a question with one part."""
        if (part := self.single) is None:
            return []
        found, keys = [], quick_answers.keys(part.part)
        for position, choice in enumerate(part.part.choices):
            if choice != part.drawn and self.can_cancel:
                continue
            button = Button(
                "send", str(position), choice.label, choice, key=keys.get(choice.id, "")
            )
            if _is_boolean(choice):
                found += [
                    replace(button, value=f"{position}:{exact}", label=label, exact=exact, key=key)
                    for exact, label, key in (("true", "Yes", "1"), ("false", "No", "2"))
                ]
            elif choice == part.drawn:
                label = _sending_label(choice)
                found.append(replace(button, label=label, primary=True, key="", sends_fields=True))
            elif choice.asks == Asks.NOTHING:
                found.append(replace(button, primary=choice == part.approval))
            else:
                found.append(replace(button, name="pick", label=part.label(choice)))
        return found

    @property
    def is_started(self) -> bool:
        """Whether there is anything worth keeping across a reload."""
        chose = not self.single and any(p.chosen and not p.has_no_alternative for p in self.parts)
        return chose or any(part.typed_something or part.set_aside for part in self.parts)


def _can_fill_in(part: Part, draft: Answer) -> bool:
    """The question may have changed since the draft was written."""
    choice = part.choice(draft.choice)
    if choice is None or _is_boolean(choice) or not (draft.args or {}).keys() <= part.args.keys():
        return False
    return bool(draft.args or draft.text) or draft.value is not Missing.VALUE


def _is_boolean(choice: Choice) -> bool:
    schema = choice.schema
    return (
        choice.asks == Asks.VALUE
        and isinstance(schema, dict)
        and schema.get("type") == "boolean"
        and not schema.keys() & {"const", "enum"}
    )


def _sending_label(choice: Choice) -> str:
    return {"Respond": "Send response", "Answer": "Send answer"}.get(choice.label, choice.label)
