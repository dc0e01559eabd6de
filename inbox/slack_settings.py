"""Reads the Slack app's tokens. No message quotes one."""

import re
from dataclasses import dataclass, field

from django.core.exceptions import ImproperlyConfigured

from inbox import environment
from inbox.environment import PREFIX

_API_URL = re.compile(r"(https://[\w.-]+|http://127\.0\.0\.1)(:\d{1,5})?(/[\w./-]*)?", re.ASCII)


@dataclass(frozen=True)
class Slack:
    api_url: str
    bot_token: str = field(repr=False)
    app_token: str = field(repr=False)


def read() -> Slack:
    bot = _token("SLACK_BOT_TOKEN", "xoxb-", "Bot User OAuth Token")
    app = _token("SLACK_APP_TOKEN", "xapp-", "app-level token")
    if bool(bot) != bool(app):
        raise ImproperlyConfigured(
            f"Set both {PREFIX}SLACK_BOT_TOKEN and {PREFIX}SLACK_APP_TOKEN, or neither."
        )
    url = environment.text("SLACK_API_URL", "https://slack.com/api/")
    if not _API_URL.fullmatch(url):
        raise ImproperlyConfigured(
            f"{PREFIX}SLACK_API_URL must be an https address, like https://slack-gov.com/api/."
        )
    return Slack(url, bot, app)


def _token(name: str, start: str, called: str) -> str:
    token = environment.secret(name)
    if token and not re.fullmatch(rf"{start}[!-~]+", token):
        raise ImproperlyConfigured(
            f"{PREFIX}{name} must be the Slack app's {called}, which starts with {start}."
        )
    return token
