"""Template tags and filters, built in to every template."""

from datetime import UTC, datetime
from functools import cache

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from reviewqueue import display
from reviewqueue.actions import headlines
from reviewqueue.audit import wording

register = template.Library()

register.filter("line", display.render_line)
register.filter("text", display.render_text)
register.filter("value", display.render_value)
register.filter("exact", display.render_exact)
register.filter("diff", lambda pair: display.render_diff(*pair))
register.filter("visible", display.visible)
register.filter("beyond", headlines.beyond)
register.filter("with_contradiction", wording.with_contradiction)

_ICONS = {
    "alert": "M8 2.2 14.3 13H1.7zM8 6.5v3M8 11.3v.1",
    "back": "M10 3 5 8l5 5",
    "bell": "M3 11.5c1-1 1.2-2 1.2-4.5a3.8 3.8 0 0 1 7.6 0c0 2.5.2 3.5 1.2 4.5zM6.8 13.8h2.4",
    "calendar": "M2.5 3.5h11v10h-11zM2.5 6.5h11M5.5 2v3M10.5 2v3",
    "chart": "M2.5 2.5v11h11M5.5 10.5v-3M8.5 10.5v-6M11.5 10.5v-4",
    "check": "m3 8.5 3.2 3L13 4.5",
    "circle": "M13.5 8a5.5 5.5 0 1 1-11 0 5.5 5.5 0 0 1 11 0z",
    "clock": "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0zM8 4.8V8l2.2 1.4",
    "cross": "m4 4 8 8M12 4l-8 8",
    "dot": "M10.5 8a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0z",
    "eye": "M1.5 8C4 3 12 3 14.5 8 12 13 4 13 1.5 8zM9.5 8a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0z",
    "filter": "M2.5 4.5h11M4.5 8h7M6.5 11.5h3",
    "flag": "M4 14V2.5h8l-2 3 2 3H4",
    "inbox": "M2 9.5 3.8 3h8.4L14 9.5V13H2zM2 9.5h3.5l1 1.5h3l1-1.5H14",
    "keys": "M1.5 4h13v8h-13zM5 9.5h6M4.5 6.5h.1M8 6.5h.1M11.5 6.5h.1",
    "layers": "M8 2.3 14 5.5 8 8.7 2 5.5zM2 8.3l6 3.2 6-3.2M2 11l6 3.2 6-3.2",
    "menu": "M2.5 4h11M2.5 8h11M2.5 12h11",
    "moon": "M13.5 9.5a5.7 5.7 0 1 1-7-7 4.8 4.8 0 0 0 7 7z",
    "pause": "M6 4v8M10 4v8",
    "person": "M10.5 5.3a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0zM3 13.5c.5-4.5 9.5-4.5 10 0",
    "people": "M8.2 5.5a2.2 2.2 0 1 1-4.4 0 2.2 2.2 0 0 1 4.4 0z"
    "M1.5 13c.5-4 8.5-4 9 0M10.5 3.5c2.2.6 2.2 3.4 0 4M12.3 10c1.2.5 2 1.5 2.2 3",
    "plug": "M6 2v3M10 2v3M4 5h8v2.5a4 4 0 0 1-8 0zM8 11.5V14",
    "plus": "M8 3v10M3 8h10",
    "search": "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.5 10.5l3 3",
    "threads": "M4 2v12M4 10c0-4 8-1 8-6V2",
    "saved": "M4 2.5h8v11l-4-3-4 3z",
    "shield": "M8 2 13 3.8V8c0 3-2.2 5-5 6-2.8-1-5-3-5-6V3.8z",
    "send": "M14 2 2 6.8l4.8 2.4L9.2 14zM14 2 6.8 9.2",
}
_MOODS = {
    "good": ("delivered", "yes"),
    "warn": ("unknown", "not_sent", "errored"),
    "bad": ("failed", "no"),
}
_UNITS = (("d", 86400), ("h", 3600), ("m", 60))


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="{}"/></svg>',
        _ICONS[name],
    )


@register.filter
def mood(word: str) -> str:
    """The colour for a status, an outcome or a tone."""
    return next((name for name, words in _MOODS.items() if word in words), "")


@register.filter
def moment(when: datetime) -> SafeString:
    """In UTC; a script turns it into the reader's own zone."""
    text = f"{when.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
    return SafeString(f'<time datetime="{when.isoformat()}" data-local>{text}</time>')


@register.filter
def undo_offer(extra_tags: str | None) -> dict[str, str] | None:
    """A decision's message is tagged with its id, and with the time at which its hold ends."""
    decision, _, held_until = (extra_tags or "").partition(" ")
    left = float(held_until or 0) - timezone.now().timestamp()
    return {"decision": decision, "ms_left": f"{left * 1000:.0f}"} if left > 0 else None


@register.filter
def due(when: datetime) -> SafeString:
    look, words = ("badge bad", "Overdue by") if when <= timezone.now() else ("badge", "Due in")
    return SafeString(f'<span class="{look}">{words} {age(when, "seconds")}</span>')


@register.filter
def age(when: datetime, under_a_minute: str = "now") -> SafeString:
    """How far from now, either way."""
    seconds = abs(timezone.now() - when).total_seconds()
    spans = (f"{seconds // size:.0f}{unit}" for unit, size in _UNITS if seconds >= size)
    text = next(spans, under_a_minute)
    return SafeString(f'<time datetime="{when.isoformat()}">{text}</time>')


@register.filter
def spoken(kind: str) -> str:
    """A name from the code as words: send_again is "Send again"."""
    return kind.replace(".", " ").replace("_", " ").capitalize()
