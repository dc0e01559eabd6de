"""News as people read it, in a mail or a chat."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape

from django.utils.text import capfirst

from reviewqueue.models import Item
from reviewqueue.notifications.news import Entry, News
from reviewqueue.notifications.outbox import Occasion
from reviewqueue.notifications.sanitize import sanitize

MOST_LISTED = 10


@dataclass(frozen=True)
class Markup:
    """How a line of inert words is written, with and without its link."""

    line: Callable[[str], str]
    linked: Callable[[str, str], str]
    gap: str


MARKUPS = {
    "text": Markup(str, lambda words, url: f"{words}\n{url}", "\n\n"),
    "markdown": Markup(str, lambda words, url: f"{words} [Open]({url})", "\n\n"),
    "html": Markup(
        escape, lambda words, url: f'{escape(words)} <a href="{escape(url)}">Open</a>', "<br><br>"
    ),
}


def subject(news: News) -> str:
    """It becomes a header, so it holds nothing of an agent's."""
    counts = ", ".join(f"{count:,} {occasion}" for occasion, count in news.counts)
    return f"{sanitize(news.inbox.name)}: {'a test' if news.is_test else counts}"


def body(news: News, markup: Markup, room: int) -> str:
    """Lists as many items as fit in that many characters."""
    lines = [(_words(entry), entry.url) for entry in news.entries[:MOST_LISTED]]
    if news.is_test:
        lines = [("This is a test from Review Inbox. The channel works.", news.url)]

    def written(shown: list[tuple[str, str | None]]) -> str:
        more = news.total - len(shown)
        shown = [*shown, (f"And {more:,} more.", news.url)] if more > 0 else shown
        return markup.gap.join(
            markup.linked(words, url) if url else markup.line(words) for words, url in shown
        )

    while len(lines) > 1 and len(written(lines)) > room:
        lines.pop()
    if (excess := len(written(lines)) - room) > 0:
        words, url = lines[0]
        lines = [(words[: max(0, len(words) - excess - 1)] + "…", url)]
    return written(lines)


def _words(entry: Entry) -> str:
    labels = ", ".join(_label(occasion, entry) for occasion in entry.occasions)
    said = " — ".join(filter(None, [entry.title, entry.summary])) or f"item {entry.item_id}"
    return sanitize(f"{capfirst(labels)}: {said}")


def _label(occasion: Occasion, entry: Entry) -> str:
    if occasion == Occasion.FAILED and entry.contradicted:
        return "the agent did not do what was decided"
    if occasion == Occasion.FAILED and entry.flagged:
        return "needs attention"
    if occasion == Occasion.FAILED and entry.status == Item.Status.UNKNOWN:
        return "may not have arrived"
    if occasion == Occasion.ASSIGNED and (owner := entry.assignee or entry.group):
        return f"assigned to {owner}"
    return occasion
