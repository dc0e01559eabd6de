"""What a reviewer should know before deciding, that the question itself does not say."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain

from reviewqueue.lib.jsontext import Json, levels, only
from reviewqueue.sources.langgraph.fidelity import rounding_warning

SHARED_TASK = (
    "This step runs several tools at once, and LangGraph gives an answer to whichever of them "
    "asks first. Your answer may reach another tool's question, which you have not seen."
)
OLD_ANSWER = (
    "An earlier question of this step was answered without an id, and LangGraph still holds that "
    "answer. If the step has a further question, it will get that answer and nobody will see it."
)
SENDS = (
    "These tasks were each sent their own input, which the server does not show. The state here "
    "may not be what they will act on."
)
FROM_THREAD = (
    "The server cannot show the step that asks this, as happens when a factory builds the graph "
    "from a run's context. If the node has been renamed instead, an answer will end the thread "
    "without reaching it."
)
COPY = (
    "This thread is a copy of another, made while it waited. Approving both would act twice. A "
    "copy does not keep the context that its original ran with."
)
REPLACED_TEXT = (
    "The server may have altered this text: it shows \\ufffd or \ufffd in place of \\u0000 or NUL. "
    "The agent holds the original, but what you send back has the text as it is shown here."
)
REPLACED_NUMBER = (
    "An argument is shown as null, which is also how the server shows an infinite number or NaN. "
    "The agent holds the original, but arguments that you send back have null."
)
# A null is nearly always a real one, and so long a number comes from a graph that can hold it.
MOSTLY_HARMLESS = frozenset({REPLACED_NUMBER, rounding_warning(2**53 + 1)})


def passes_breakpoint(nodes: Sequence[str]) -> str:
    return (
        f"This thread is also paused at a breakpoint before {', '.join(dict.fromkeys(nodes))}. "
        "Any answer to this question passes that breakpoint too, even a refusal."
    )


def altered_values(payload: Json) -> Iterator[str]:
    may_be_altered = has_replaced_text = False
    for level in levels(payload):
        words = " ".join(chain(only(str, level), chain.from_iterable(only(dict, level))))
        has_replaced_text |= "\ufffd" in words or "\\ufffd" in words
        may_be_altered |= None in level or max(map(abs, only(int, level)), default=0) > 2**53
    if has_replaced_text:
        yield REPLACED_TEXT
    if not may_be_altered:  # Finding the arguments is slow.
        return
    text = json.dumps(payload, ensure_ascii=False)
    arguments = [
        (key, value)
        for key, value in _arguments(payload)
        if value is None or (isinstance(value, int) and abs(value) > 2**53)
    ]
    nulls = {key for key, value in arguments if value is None}
    # LangChain's middleware also prints the arguments, and there a real null reads None.
    if any(f"{key!r}: None" not in text for key in nulls):
        yield REPLACED_NUMBER
    if rounding := rounding_warning([value for _, value in arguments]):
        yield rounding


def _arguments(value: Json, key: str = "", *, inside: bool = False) -> Iterator[tuple[str, Json]]:
    """Each plain value among a payload's arguments, with its key."""
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _arguments(each, name, inside=inside or key in ("args", "arguments"))
    elif isinstance(value, list):
        for each in value:
            yield from _arguments(each, key, inside=inside)
    elif inside:
        yield key, value
