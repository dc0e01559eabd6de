"""Puts the real values back into answers, and refuses whatever is left of a damaged mask."""

from collections.abc import Callable, Sequence

from reviewqueue.lib.jsontext import Json
from reviewqueue.masking.detection import MASK
from reviewqueue.masking.finders import Span
from reviewqueue.masking.legend import Legend, Meaning, contacts
from reviewqueue.questions.model import Answer, InvalidAnswer, Missing, Problem
from reviewqueue.questions.wording import one_line

MOST_PROBLEMS = 20

Place = tuple[int, str, tuple[str | int, ...]]  # Part, field and path.


class Restoring:
    def __init__(
        self,
        legend: Legend,
        suspects: Callable[[str], list[Span]],
        is_agents_own: Callable[[str], bool],
    ) -> None:
        self._legend, self._suspects, self._is_agents_own = legend, suspects, is_agents_own
        self._problems: dict[Place, Problem] = {}

    def answers(self, answers: Sequence[Answer]) -> list[Answer]:
        restored = [self._answer(part, answer) for part, answer in enumerate(answers)]
        if self._problems:
            raise InvalidAnswer(*list(self._problems.values())[:MOST_PROBLEMS])
        return restored

    def _answer(self, part: int, answer: Answer) -> Answer:
        choice = self._text(answer.choice, (part, "choice", ()))
        args, text, value = answer.args, answer.text, answer.value
        return Answer(
            choice,
            args and self._object(args, (part, "args", ())),
            text and self._text(text, (part, "text", ())),
            value if value is Missing.VALUE else self._value(value, (part, "value", ())),
        )

    def _value(self, value: Json, place: Place) -> Json:
        if isinstance(value, dict):
            return self._object(value, place)
        if isinstance(value, list):
            return [self._value(each, _within(place, n)) for n, each in enumerate(value)]
        if not isinstance(value, str):
            return value
        meaning = self._legend.by_mask.get(value)
        return meaning.alone if meaning else self._text(value, place)

    def _object(self, fields: dict[str, Json], place: Place) -> dict[str, Json]:
        restored: dict[str, Json] = {}
        for key, value in fields.items():
            inner = _within(place, key)
            name = self._text(key, inner)
            if name in restored:
                self._refuse(inner, "Two names here stand for the same one. Remove one of them.")
            restored[name] = self._value(value, inner)
        return restored

    def _text(self, text: str, place: Place) -> str:
        if (whole := self._legend.by_mask.get(text)) and isinstance(whole.alone, str):
            return whole.alone
        pieces, done = [], 0
        for start, end in self._suspects(text):
            if meaning := self._meaning(text, start, end, place):
                pieces += [text[done:start], meaning.written]
                done = end
        return "".join(pieces) + text[done:]

    def _meaning(self, text: str, start: int, end: int, place: Place) -> Meaning | None:
        mask = text[start:end]
        if meaning := self._legend.by_mask.get(mask):
            if any(c not in meaning.contacts for c in contacts(text, start, end, meaning.kind)):
                self._refuse(
                    place,
                    f"There is text directly next to {mask}, which would change its value. "
                    "Put a space between them, or replace the whole mask.",
                )
        elif not MASK.fullmatch(mask):
            near = one_line(text[max(start - 12, 0) : end + 12])
            self._refuse(
                place, f"A mask is damaged near “{near}”. Put it back whole, or remove all of it."
            )
        elif not self._is_agents_own(mask):
            self._refuse(
                place,
                f"{mask} is not one of this item's masks. Copy one from the question, "
                "or type the value itself.",
            )
        return meaning

    def _refuse(self, place: Place, message: str) -> None:
        self._problems.setdefault(place, Problem(message, *place))


def _within(place: Place, step: str | int) -> Place:
    part, field, path = place
    return part, field, (*path, step)
