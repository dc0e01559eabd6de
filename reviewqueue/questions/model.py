"""What a person is asked, and what they answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum

from reviewqueue.lib.jsontext import Json, JsonObject


class Kind(StrEnum):
    INTERRUPT = "interrupt"
    # The payload is {"next": [node, ...], "state": {...}}. A schema names the keys to edit.
    BREAKPOINT = "breakpoint"
    STAGE = "stage"  # The payload is some of the state, and the schema holds the waiting stage.
    TOO_LARGE = "too_large"  # The payload is a sentence that says which limit was passed.


@dataclass(frozen=True)
class RawQuestion:
    """A question as the agent put it."""

    payload: Json
    response_schema: Json = None
    node: str = ""
    kind: Kind = Kind.INTERRUPT


class Tone(StrEnum):
    YES = "yes"
    NO = "no"
    NEUTRAL = "neutral"


class Asks(StrEnum):
    """What a choice needs besides the press of its button."""

    NOTHING = "nothing"
    ARGS = "args"
    TEXT = "text"
    OPTIONAL_TEXT = "optional_text"
    VALUE = "value"


@dataclass(frozen=True)
class Choice:
    id: str
    label: str
    tone: Tone = Tone.NEUTRAL
    asks: Asks = Asks.NOTHING
    hint: str = ""  # Plain text, shown beside the button.
    schema: Json = None  # For Asks.VALUE. None takes any JSON: a free answer.
    suggestions: tuple[Json, ...] = ()  # For a free answer: values that the payload lists.


@dataclass(frozen=True)
class Part:
    name: str
    args: JsonObject
    choices: tuple[Choice, ...]
    description: str = ""
    markdown: bool = True  # False when the description is plain text.
    args_schema: Json = None

    def choice(self, choice_id: str) -> Choice | None:
        return next((choice for choice in self.choices if choice.id == choice_id), None)


@dataclass(frozen=True)
class Question:
    """Plain data, so that history can keep a question exactly as it was shown."""

    dialect: str
    title: str
    parts: tuple[Part, ...]
    description: str = ""  # Markdown.
    details: JsonObject | None = None  # What else the payload holds, so that nothing is hidden.
    recognised: bool = True  # False when neither a contract nor a rule says what it takes.
    rule: str = ""  # The name of the rule that read it, when the dialect is "rule".


class Missing(Enum):
    VALUE = "missing"  # None is a JSON value, so absence needs a value of its own.


@dataclass(frozen=True)
class Answer:
    """The answer to one part."""

    choice: str
    args: JsonObject | None = None  # The arguments that changed.
    text: str | None = None
    value: Json | Missing = Missing.VALUE


@dataclass(frozen=True)
class Problem:
    """Why an answer cannot be taken, and where to say so."""

    message: str
    part: int | None = None
    field: str = ""  # "choice", "args", "text" or "value"
    path: tuple[str | int, ...] = ()  # Within args or value.


class InvalidAnswer(Exception):
    def __init__(self, *problems: Problem) -> None:
        super().__init__(" ".join(problem.message for problem in problems))
        self.problems = problems


@dataclass(frozen=True)
class Reading:
    """A question, and the way back from its answers to the value that the graph reads."""

    question: Question
    version: str  # Moves when the form does, or the value behind any of its buttons.
    # Takes an answer per part and the reviewer's user name. Validates, or raises InvalidAnswer.
    resume: Callable[[Sequence[Answer], str], Json]
