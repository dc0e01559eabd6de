"""Swaps personal data for masks such as ⟦email·1⟧, and back again."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from operator import is_
from typing import Any, TypeVar, cast

from reviewqueue.lib import jsontext
from reviewqueue.masking.detection import LOOKALIKE, MASK, Detector, Found, Masking
from reviewqueue.masking.finders import Span
from reviewqueue.masking.legend import Legend, Meaning, contacts
from reviewqueue.masking.titles import Known, without_cut_words
from reviewqueue.masking.unmask import Restoring
from reviewqueue.masking.unmasked import Unmasked
from reviewqueue.questions.model import Answer, InvalidAnswer, Question
from reviewqueue.questions.stored import answer_to_json, parse_answers

T = TypeVar("T")

NOTHING = Masking()
DEEPEST = 2 * jsontext.MAX_DEPTH  # A thread's state has no limit of its own.
TOO_DEEP = "⟦nested-too-deeply⟧"
_LEAVES = (str, int, float)


class Masks:
    """The numbered masks of one item. A value that it has not met yet gets the next number."""

    def __init__(
        self,
        masking: Masking = NOTHING,
        legend: str = "[]",
        payload: str = "",
        *,
        numbered: bool = True,
    ) -> None:
        """The legend is an earlier `dump`. The payload is the item's, as stored."""
        self.masking, self._stored, self._payload = masking, legend, payload
        self._numbered = numbered
        self._used = legend != "[]"
        self._known: tuple[int, Known] | None = None

    def __bool__(self) -> bool:
        """Whether anything has been masked so far."""
        return self._used

    def dump(self) -> str:
        return self._legend.dump()

    def meanings(self) -> list[Meaning]:
        return list(self._legend.by_mask.values())

    def hide(self, value: T) -> T:
        """Any JSON value, or text."""
        return self._masked(value, self._numbered)

    def cover(self, value: T) -> T:
        """For what is only shown. A value that has no number yet gets none, as in ⟦email⟧."""
        return self._masked(value, adding=False)

    def show(self, text: Unmasked) -> str:
        """For a note or an error. It may have been cut short in the middle of a value."""
        return self.cover(without_cut_words(text.real())) if self.masking else text.real()

    def cover_again(self, text: str) -> str:
        """For a person's words or our own, in which a mask is a real one and stays."""
        pieces, done = [], 0
        for mask in MASK.finditer(text):
            pieces += [self.cover(text[done : mask.start()]), mask[0]]
            done = mask.end()
        return "".join(pieces) + self.cover(text[done:])

    def cover_typed(self, text: str) -> str:
        """For a comment. Its values get no number, or writing a guess would show if it is right."""
        return Masks(self.masking).cover_again(text)

    def cover_line(self, line: str) -> str:
        """For a title or a label, which may have been cut short or respelled."""
        size = len(self._legend.by_mask)
        if not (size and line):
            return self.cover(line)
        if self._known is None or self._known[0] != size:
            self._known = size, Known(m for m in self.meanings() if m.kind != LOOKALIKE)
        pieces = self._known[1].split(line)
        return "".join(self.cover(each) if isinstance(each, str) else each.mask for each in pieces)

    def hide_question(self, question: Question) -> Question:
        """The payload must have been hidden first, so that a title cut short in a value is seen."""
        return _reworded(question, self.hide, self.cover_line) if self.masking else question

    def hide_answers(self, answers: Sequence[Answer]) -> list[Answer]:
        real: jsontext.Json = [answer_to_json(each) for each in answers]
        return parse_answers(self.hide(real))

    def cover_question(self, question: Question) -> Question:
        return _reworded(question, self.cover, self.cover_line) if self.masking else question

    def real_question(self, shown: Question) -> Question:
        """Undoes hide_question, apart from the end of a title that was cut short in a value."""
        return _reworded(shown, self._real, self.real_text) if self else shown

    def real_text(self, text: str) -> str:
        known = self._legend.by_mask
        return MASK.sub(lambda mask: known[mask[0]].written if mask[0] in known else mask[0], text)

    def hide_problems(self, invalid: InvalidAnswer) -> InvalidAnswer:
        """A problem with real answers can quote the values that a field allows."""
        if not self.masking:
            return invalid
        return InvalidAnswer(
            *(
                replace(
                    each,
                    message=self.cover_again(without_cut_words(each.message)),
                    path=tuple(self.cover(s) if isinstance(s, str) else s for s in each.path),
                )
                for each in invalid.problems
            )
        )

    def restore(self, answers: Sequence[Answer]) -> list[Answer]:
        """With the real values. Raises InvalidAnswer for a damaged or unknown mask."""
        return Restoring(self._legend, self._suspects, self._is_agents_own).answers(answers)

    @cached_property
    def _legend(self) -> Legend:
        return Legend(self._stored, self._agents_own)

    @cached_property
    def _detector(self) -> Detector:
        return Detector(self.masking, {meaning.kind for meaning in self.meanings()})

    @cached_property
    def _agents_own(self) -> frozenset[str]:
        """Text in the payload that looks like a mask. No real mask is ever spelled like it."""
        if "\\u27e6" not in self._payload:
            return frozenset()
        return frozenset(MASK.findall(json.dumps(json.loads(self._payload), ensure_ascii=False)))

    def _is_agents_own(self, mask: str) -> bool:
        return mask in self._agents_own

    def _suspects(self, text: str) -> list[Span]:
        if self.masking or self:
            return self._detector.lookalikes(text)
        # One may have been copied from another inbox, or from before masking was switched off.
        return [mask.span() for mask in MASK.finditer(text)]

    def _masked(self, value: T, adding: bool) -> T:
        if not self.masking:
            return value
        done: dict[str, str] = {}

        def leaf(each: Any) -> Any:
            if not isinstance(each, str):
                return self._number(each, adding)
            if each not in done:
                done[each] = self._text(each, adding)
            return each if done[each] == each else done[each]

        return cast(T, _mapped(value, leaf))

    def _number(self, number: int | float, adding: bool) -> str | int | float:
        written = repr(number)
        digits = written.removesuffix(".0")
        worth_a_look = len(digits) > 7 or self.masking.patterns
        found = self._detector.find(digits) if worth_a_look else []
        return self._mask(found[0].kind, written, number, adding)[0] if found else number

    def _text(self, text: str, adding: bool) -> str:
        if not (finds := self._detector.find(text)):
            return text
        pieces: list[str] = []
        places: list[tuple[int, Meaning]] = []
        done = length = 0
        for found in finds:
            written = text[found.start : found.end]
            mask, meaning = self._mask(found.kind, written, _alone(found, text), adding)
            length += found.start - done
            if meaning and adding:
                places.append((length, meaning))
            pieces += [text[done : found.start], mask]
            done, length = found.end, length + len(mask)
        masked = "".join(pieces) + text[done:]
        for start, meaning in places:
            for contact in contacts(masked, start, start + len(meaning.mask), meaning.kind):
                if contact not in meaning.contacts:
                    meaning.contacts.append(contact)
        return masked

    def _mask(
        self, kind: str, written: str, alone: str | int | float, adding: bool
    ) -> tuple[str, Meaning | None]:
        self._used = True
        meaning = self._legend.find(written, alone)
        if meaning is None and adding:
            meaning = self._legend.add(kind, written, alone)
        return meaning.mask if meaning else f"⟦{kind}⟧", meaning

    def _real(self, value: Any) -> Any:
        def leaf(each: Any) -> Any:
            if not isinstance(each, str):
                return each
            meaning = self._legend.by_mask.get(each)
            return meaning.alone if meaning else self.real_text(each)

        return _mapped(value, leaf)


def _alone(found: Found, text: str) -> str:
    """A mask that is copied out of Markdown or a link into a field must not bring its escapes."""
    return text if found.end - found.start == len(text) else found.plain


def _mapped(value: Any, leaf: Callable[[Any], Any], level: int = 0) -> Any:
    """With every text, key and number passed through `leaf`. What is unchanged is not copied."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, _LEAVES):
        return leaf(value)
    if level > DEEPEST:
        return TOO_DEEP
    if isinstance(value, list | tuple):
        members = [_mapped(each, leaf, level + 1) for each in value]
        return value if all(map(is_, members, value)) else type(value)(members)
    if not isinstance(value, dict):
        raise TypeError(f"Only JSON values can be masked, and not {type(value).__name__}.")
    mapped: dict[str, Any] = {}
    unchanged = True
    for position, (key, each) in enumerate(value.items(), 1):
        name = str(leaf(key))
        while name in mapped:  # Masks without numbers make keys alike.
            name += f" ({position})"
        mapped[name] = _mapped(each, leaf, level + 1)
        unchanged = unchanged and name == key and mapped[name] is each
    return value if unchanged else mapped


def _reworded(
    question: Question, value: Callable[[Any], Any], line: Callable[[str], str]
) -> Question:
    description, details = value(question.description), value(question.details)
    parts = [
        replace(
            part,
            name=value(part.name),
            args=value(part.args),
            description=value(part.description),
            args_schema=value(part.args_schema),
            choices=tuple(
                replace(c, id=value(c.id), schema=value(c.schema), suggestions=value(c.suggestions))
                for c in part.choices
            ),
        )
        for part in question.parts
    ]
    # Lines come last, when every value is known.
    lined = tuple(
        replace(
            part,
            choices=tuple(replace(c, label=line(c.label), hint=line(c.hint)) for c in part.choices),
        )
        for part in parts
    )
    return replace(
        question,
        title=line(question.title),
        description=description,
        details=details,
        parts=lined,
        rule=line(question.rule),
    )
