"""The app's manifest, and a test of its tokens."""

import json
from importlib.resources import files

from django.conf import settings

from reviewqueue.core.access import Actor, require_admin
from reviewqueue.notifications import by_slack, slack_api
from reviewqueue.notifications.failures import NotSent


def manifest() -> str:
    return files(__package__).joinpath("manifest.json").read_text()


def try_out(actor: Actor) -> str:
    """Says what worked. Raises NotSent."""
    require_admin(actor)
    setting = "REVIEW_INBOX_SLACK_BOT_TOKEN"
    try:
        with slack_api.web() as client:
            bot = client.auth_test()
            setting = "REVIEW_INBOX_SLACK_APP_TOKEN"
            client.apps_connections_open(app_token=settings.SLACK_APP_TOKEN)
    except slack_api.SlackRefused as refusal:
        raise NotSent(f"{setting}: {refusal}") from None
    headers = {name.lower(): value for name, value in bot.headers.items()}
    needed = json.loads(manifest())["oauth_config"]["scopes"]["bot"]
    granted = headers.get("x-oauth-scopes", "").replace(",", " ").split()
    if granted and (missing := [scope for scope in needed if scope not in granted]):
        raise NotSent(f"The app lacks {' and '.join(missing)}. Add that, and install it again.")
    works = f"Both tokens work, for the workspace {bot.get('team')}."
    link = by_slack.link_of(actor.user_id)
    if link is None:
        return f"{works} Link your own account to test a message and a click too."
    slack_api.post(link.member_id, by_slack.test_message())
    return f"{works} Now press the button in the message that you were sent."
