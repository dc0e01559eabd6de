"""The ways in which a person can be told. The account page offers each one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from reviewqueue.notifications import by_email, by_slack
from reviewqueue.notifications.news import News


@dataclass(frozen=True)
class Way:
    label: str
    obstacle: Callable[[Any], str]  # Why that user cannot be told so. Blank if they can.
    send: Callable[[Any, News], None]  # One attempt to tell that user. Raises NotSent.


WAYS = {
    "email": Way("By email", by_email.obstacle, by_email.send),
    by_slack.WAY: Way("In Slack", by_slack.obstacle, by_slack.send),
}
