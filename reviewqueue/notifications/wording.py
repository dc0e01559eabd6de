"""News as people read it, in a mail or a chat."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape

from django.utils.text import capfirst

from reviewqueue.actions.headlines import beyond
from reviewqueue.models import Item
from reviewqueue.notifications.news import Entry, News
from reviewqueue.notifications.outbox import Occasion
from reviewqueue.notifications.sanitize import sanitize

MOST_LISTED = 10
# What follows a count in a subject, where the occasion's own name would not be understood.
_COUNTED = {
    Occasion.UNCOVERED: "with an absent assignee",
    Occasion.LIMITED: "from an agent at its limit",
}
_COUNTED_FOR_A_PERSON = _COUNTED | {Occasion.TURN: "to approve", Occasion.FAILED: "went wrong"}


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
    if news.inbox:
        source, names = sanitize(news.inbox.name), _COUNTED
    else:
        source = "Review Inbox, daily digest" if news.is_digest else "Review Inbox"
        names = _COUNTED_FOR_A_PERSON
    counts = ", ".join(f"{count:,} {names.get(each, each)}" for each, count in news.counts)
    return f"{source}: {'a test' if news.is_test else counts}"


def body(news: News, markup: Markup, room: int, most: int = MOST_LISTED) -> str:
    """Lists as many items as fit in that many characters."""
    lines = [(words(entry, news), entry.url) for entry in news.entries[:most]]
    if news.is_test:
        works = "The channel works." if news.inbox else "Your notifications will reach you here."
        lines = [(f"This is a test from Review Inbox. {works}", news.url)]

    def written(shown: list[tuple[str, str | None]]) -> str:
        more = news.total - len(shown)
        shown = [*shown, (f"And {more:,} more.", news.url)] if more > 0 else shown
        return markup.gap.join(
            markup.linked(line, url) if url else markup.line(line) for line, url in shown
        )

    while len(lines) > 1 and len(written(lines)) > room:
        lines.pop()
    if (excess := len(written(lines)) - room) > 0:
        first, url = lines[0]
        lines = [(first[: max(0, len(first) - excess - 1)] + "…", url)]
    return written(lines)


def lead(entry: Entry, news: News) -> str:
    """Why they are told of it. It holds nothing of an agent's."""
    label = _label if news.inbox else _label_for_a_person
    labels = ", ".join(label(occasion, entry) for occasion in entry.occasions)
    cover = f", in place of {entry.in_place_of}" if entry.in_place_of else ""
    where = "" if news.inbox else f" ({entry.inbox_name}{cover})"
    return f"{capfirst(labels)}{where}"


def words(entry: Entry, news: News) -> str:
    """One line, of inert characters."""
    headline = entry.headline or entry.title
    lines = [headline, beyond(entry.summary, headline)]
    said = " — ".join(filter(None, lines)) or f"item {entry.item_id}"
    return sanitize(f"{lead(entry, news)}: {said}")


def _label(occasion: Occasion, entry: Entry) -> str:
    if occasion == Occasion.FAILED and entry.contradicted:
        return "the agent did not do what was decided"
    if occasion == Occasion.FAILED and entry.flagged:
        return "needs attention"
    if occasion == Occasion.FAILED and entry.status == Item.Status.UNKNOWN:
        return "may not have arrived"
    if occasion == Occasion.ASSIGNED and (owner := entry.assignee or entry.group):
        return f"assigned to {owner}"
    if occasion == Occasion.LIMITED:
        return "the agent that asked this has reached its limit, so its new questions are refused"
    if occasion == Occasion.DECIDED and entry.decided:
        return entry.decided.words
    return "its assignee is away, with no cover" if occasion == Occasion.UNCOVERED else occasion


def _label_for_a_person(occasion: Occasion, entry: Entry) -> str:
    if occasion == Occasion.TURN:
        return "your turn to approve"
    if occasion == Occasion.OVERDUE and entry.status != Item.Status.OPEN:
        return "missed its deadline, and is no longer open"
    if occasion != Occasion.FAILED or entry.contradicted:
        return _label(occasion, entry)
    answer = "an answer" if entry.in_place_of else "your answer"
    if entry.status == Item.Status.UNKNOWN:
        return f"{answer} may not have arrived"
    if entry.flagged:
        return f"{answer} needs attention"
    if entry.status == Item.Status.OPEN:
        return f"{answer} did not go through, and the question is open again"
    return f"{answer} did not go through"
