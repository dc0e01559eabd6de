"""A list of things to do, as a checklist."""

from reviewqueue.actions.model import Call, Headline, Role, Shape, View
from reviewqueue.display.text import counted
from reviewqueue.lib.jsontext import Json, JsonObject


def _is_steps(value: Json) -> bool:
    entries = value if isinstance(value, list) else []
    texts = (each.get("content") if isinstance(each, dict) else each for each in entries)
    return bool(entries) and all(isinstance(text, str) for text in texts)


def _steps(call: Call) -> list[JsonObject]:
    return [{"content": each} if isinstance(each, str) else each for each in call.records("steps")]


def headline(call: Call) -> Headline:
    steps = _steps(call)
    upcoming = next((each for each in steps if each.get("status") != "completed"), steps[-1])
    return Headline(f"Plan of {counted(len(steps), 'step')}: {upcoming['content']}")


VIEW = View(
    id="plan",
    label="Plan",
    names=("write_todos", "TodoWrite"),
    roles=(
        Role(
            "steps",
            "Steps",
            ("todos",),
            Shape("a list of texts, or of content and status", _is_steps),
        ),
    ),
    headline=headline,
)
