"""Slack's Web API, through slack_sdk. Whatever goes wrong is a NotSent that names the cause."""

import importlib.util
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from http.client import HTTPException
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils import timezone

from reviewqueue.db import release_connection
from reviewqueue.lib.jsontext import storable
from reviewqueue.models import SlackSender
from reviewqueue.notifications.failures import NotSent
from reviewqueue.notifications.slack_blocks import Message

if TYPE_CHECKING:
    from slack_sdk import WebClient

MISSING = (
    "Slack needs slack_sdk, which is not installed. Install Review Inbox with its slack extra: "
    'in a clone, run pip install ".[slack]". Then restart it.'
)
NOT_SET_UP = (
    "Slack is not set up here. An admin must set REVIEW_INBOX_SLACK_BOT_TOKEN and "
    "REVIEW_INBOX_SLACK_APP_TOKEN first."
)
TIMEOUT_SECONDS = 10
RATE_LIMITED = "ratelimited"
_BAD_TOKEN = "An admin should check the Slack tokens in this installation's settings."
_INVITE = "Check its id, and invite the app to it."
_ADVICE = {
    **dict.fromkeys(("invalid_auth", "token_revoked", "account_inactive"), _BAD_TOKEN),
    "not_allowed_token_type": _BAD_TOKEN,
    "missing_scope": "Give the app the scopes of its manifest, and install it again.",
    "channel_not_found": f"It knows no such member or channel. {_INVITE}",
    "not_in_channel": "Invite the app to the channel.",
    "is_archived": "The channel is archived.",
    "messages_tab_disabled": "Turn on the app's Messages tab, as its manifest does.",
    RATE_LIMITED: "It has had too many requests, and asks for a pause.",
}


class SlackRefused(NotSent):
    def __init__(self, code: str, retry_after: float = 0) -> None:
        super().__init__(f"Slack answered {code}. {_ADVICE.get(code, '')}".strip(), retry_after)
        self.code = code


def obstacle() -> str:
    """Why this installation cannot use Slack. Blank if it can."""
    if not settings.SLACK_BOT_TOKEN:
        return NOT_SET_UP
    return "" if importlib.util.find_spec("slack_sdk") else MISSING


@contextmanager
def web() -> Iterator["WebClient"]:
    if reason := obstacle():
        raise NotSent(reason)
    from slack_sdk import WebClient
    from slack_sdk.errors import SlackApiError, SlackClientError

    release_connection()
    try:
        # Its own retry after a broken connection could post a message twice.
        yield WebClient(
            settings.SLACK_BOT_TOKEN, settings.SLACK_API_URL, TIMEOUT_SECONDS, retry_handlers=[]
        )
    except SlackApiError as error:
        raise _refusal(error.response) from None
    except (OSError, HTTPException, SlackClientError) as error:
        cause = storable(str(getattr(error, "reason", None) or type(error).__name__), 200)
        raise NotSent(f"Slack gave no answer ({cause}).") from None


def post(recipient: str, message: Message) -> tuple[str, str]:
    """Gives the conversation and the timestamp by which Slack knows the message."""
    with _within_rate_limit() as client:
        sent = client.chat_postMessage(
            channel=recipient,
            text=message.notification,
            blocks=message.blocks,
            mrkdwn=False,
            unfurl_links=False,
            unfurl_media=False,
        )
    return str(sent["channel"]), str(sent["ts"])


def update(conversation: str, ts: str, message: Message) -> None:
    with _within_rate_limit() as client:
        client.chat_update(
            channel=conversation,
            ts=ts,
            text=message.notification,
            blocks=message.blocks,
            parse="none",
        )


def sender() -> SlackSender:
    return SlackSender.objects.get_or_create(pk=1)[0]


@contextmanager
def _within_rate_limit() -> Iterator["WebClient"]:
    """A pause that Slack asks of one process holds for all of them."""
    if (left := (sender().paused_until - timezone.now()).total_seconds()) > 0:
        raise SlackRefused(RATE_LIMITED, left)
    try:
        with web() as client:
            yield client
    except NotSent as failure:
        if failure.retry_after:
            until = timezone.now() + timedelta(seconds=failure.retry_after)
            SlackSender.objects.filter(paused_until__lt=until).update(paused_until=until)
        raise


def _refusal(response: Any) -> SlackRefused:
    code = response.data.get("error") if isinstance(response.data, dict) else None
    if response.status_code == 429 or code == RATE_LIMITED:
        asked = str(response.headers.get("Retry-After", ""))
        return SlackRefused(
            RATE_LIMITED, max(1, int(asked)) if re.fullmatch("[0-9]{1,5}", asked) else 30
        )
    # Anything but a code could quote the message.
    is_code = isinstance(code, str) and re.fullmatch("[a-z_]{1,60}", code)
    return SlackRefused(str(code) if is_code else f"with the status {response.status_code}")
