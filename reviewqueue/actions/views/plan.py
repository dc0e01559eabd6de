"""A list of things to do, as a checklist."""

from reviewqueue.actions.folds import Folds
from reviewqueue.actions.model import Call, Drawing, Headline, Role, Shape, View
from reviewqueue.display import render_text, render_value
from reviewqueue.display.text import counted
from reviewqueue.lib.jsontext import Json, JsonObject

MAX_STEPS = 200

_STATUSES = {"pending": "Pending", "in_progress": "In progress", "completed": "Completed"}


def _is_steps(value: Json) -> bool:
    entries = value if isinstance(value, list) else []
    texts = (each.get("content") if isinstance(each, dict) else each for each in entries)
    return 0 < len(entries) <= MAX_STEPS and all(isinstance(text, str) for text in texts)


def _steps(call: Call) -> list[JsonObject]:
    return [{"content": each} if isinstance(each, str) else each for each in call.records("steps")]


def headline(call: Call) -> Headline:
    steps = _steps(call)
    upcoming = next((each for each in steps if each.get("status") != "completed"), steps[-1])
    return Headline(f"Plan of {counted(len(steps), 'step')}: {upcoming['content']}")


def _step(step: JsonObject) -> str:
    status = next((each for each in _STATUSES if each == step.get("status")), "")
    shown = ("content", "status") if status else ("content",)
    others = {key: value for key, value in step.items() if key not in shown}
    text = render_text(str(step["content"])) + (render_value(others) if others else "")
    label = f'<span class="plan-status">{_STATUSES[status]}</span>' if status else ""
    return f'<li class="is-{status or "unknown"}"><div>{text}</div>{label}</li>'


def draw(call: Call, folds: Folds) -> Drawing:
    steps = _steps(call)
    done = sum(step.get("status") == "completed" for step in steps)
    size = counted(len(steps), "step") + (f", {done} completed" if done else "")
    head = f'Plan <span class="action-size">{size}</span>'
    return Drawing(head, f'<ol class="plan">{"".join(map(_step, steps))}</ol>')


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
    draw=draw,
    is_code=False,
)
