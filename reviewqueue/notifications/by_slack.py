"""Tells a person or a channel in Slack. Each item's own message is left to `reviewqueue.slack`."""

import re
from typing import Any

from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Channel, SlackLink, SlackPost
from reviewqueue.notifications import slack_api, wording
from reviewqueue.notifications.news import News
from reviewqueue.notifications.slack_blocks import (
    Block,
    Message,
    actions,
    button,
    section,
    shortened,
)

WAY, SCHEME = "slack", "slack://"
MOST_POSTS = 10  # Of one burst. The rest are listed in one message.
MOST_LISTED = 20
OPEN, TEST = "open", "test"  # The actions of buttons that decide nothing.

_CHANNEL = re.compile(r"(?:https://[\w.-]+/(?:archives|client/\w+)/)?([CG][A-Z0-9]{6,30})/?")


def obstacle(user: Any) -> str:
    return slack_api.obstacle() or ("" if link_of(user) else "Link your Slack account first.")


def link_of(user: Any) -> SlackLink | None:
    return SlackLink.objects.filter(user=user).exclude(confirmed_at=None).first()


def send(user: Any, news: News) -> None:
    if link := link_of(user):
        send_to(Channel.objects.get(person=user, way=WAY), link.member_id, news)


def clean(typed: str) -> str:
    """A channel's id or link, as the URL that is stored."""
    if found := _CHANNEL.fullmatch(typed.strip().removeprefix(SCHEME)):
        return SCHEME + found[1]
    raise Invalid("Give the Slack channel's link, or its id, such as C0123456789.", "url")


def send_to(channel: Channel, recipient: str, news: News) -> None:
    if news.is_test:
        slack_api.post(recipient, test_message())
        return
    own = () if news.is_digest else news.entries[:MOST_POSTS]
    SlackPost.objects.bulk_create(
        (
            SlackPost(
                channel=channel,
                item_id=entry.item_id,
                news_key=news.key,
                recipient=recipient,
                lead=wording.lead(entry, news),
            )
            for entry in own
        ),
        ignore_conflicts=True,  # This may be a second attempt.
    )
    if news.total > len(own):
        slack_api.post(recipient, _list(news, len(own)))


def test_message() -> Message:
    words = "This is a test from Review Inbox. Press the button to see that clicks reach a worker."
    return Message("Review Inbox: a test", [section(words), *actions([button("Test", TEST)])])


def open_button(label: str, url: str | None, action: str = OPEN) -> list[Block]:
    return [button(label, action, url=url)] if url else []


def _list(news: News, told: int) -> Message:
    lines = []
    for entry in news.entries[told : told + MOST_LISTED]:
        said = entry.headline or entry.title or f"item {entry.item_id}"
        line = section(shortened(f"{wording.lead(entry, news)}: {said}"))
        lines.append(
            line | ({"accessory": button("Open", OPEN, url=entry.url)} if entry.url else {})
        )

    def written() -> Message:
        more = news.total - told - len(lines)
        rest = [section(f"And {more:,} more."), *actions(open_button("Open the queue", news.url))]
        subject = wording.subject(news)
        return Message(subject, [section(subject), *lines, *(rest if more else [])])

    while not written().fits:
        lines.pop()
    return written()
