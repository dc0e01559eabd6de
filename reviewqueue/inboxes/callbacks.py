"""A push inbox's callback, as an admin sets it up."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Inbox
from reviewqueue.questions.cel import expression
from reviewqueue.questions.cel.errors import BadExpression
from reviewqueue.sources import addresses
from reviewqueue.sources.callback_bodies import PRESETS

LONGEST_URL = 500


@dataclass(frozen=True)
class CallbackSettings:
    """None leaves a setting as it is."""

    url: str | None = None
    preset: str | None = None
    body: str | None = None
    end_body: str | None = None
    deduplicates: bool | Literal["by_body"] | None = None


def draft(inbox: Inbox, given: CallbackSettings) -> None:
    if not inbox.source_kind.has_callback:
        if given.url or given.preset or given.body or given.end_body or given.deduplicates:
            raise Invalid("Only an inbox of the kind “push” has a callback.", "callback_url")
        return
    if given.url is not None:
        inbox.callback_url = _url(given.url) if given.url.strip() else ""
    if given.body is not None:
        inbox.callback_body = _expression(given.body, "callback_body")
    if given.end_body is not None:
        inbox.callback_end_body = _expression(given.end_body, "callback_end_body")
    if given.preset:
        if given.preset not in PRESETS:
            raise Invalid(f"The presets are: {', '.join(PRESETS)}.", "callback_preset")
        if given.body or given.end_body:
            raise Invalid(
                "A preset sets both bodies. Give a preset or your own bodies, not both.",
                "callback_preset",
            )
        preset = PRESETS[given.preset]
        inbox.callback_body, inbox.callback_end_body = preset.body, preset.end_body
        inbox.callback_deduplicates = None
    if given.deduplicates is not None:
        marked = given.deduplicates
        inbox.callback_deduplicates = None if marked == "by_body" else marked


def facts(inbox: Inbox) -> dict[str, object]:
    """For the record, which is permanent: a path, a query or a body can hold a secret."""
    if not inbox.callback_url:
        return {"callback": None}
    settings = [inbox.callback_url, inbox.callback_body, inbox.callback_end_body]
    described = {
        "host": urlsplit(inbox.callback_url).netloc,
        "custom_body": bool(inbox.callback_body),
        "deduplicates": inbox.receiver_deduplicates,
        "version": jsontext.digest([inbox.deployment, *settings])[:8],
    }
    return {"callback": described}


def _url(typed: str) -> str:
    try:
        url = addresses.clean_endpoint(typed)
    except addresses.BadAddress as error:
        raise Invalid(str(error), "callback_url") from None
    if len(url) > LONGEST_URL:
        raise Invalid(f"The callback URL has more than {LONGEST_URL} characters.", "callback_url")
    return url


def _expression(typed: str, name: str) -> str:
    source = typed.strip().replace("\r\n", "\n")
    if jsontext.storable(source, len(source)) != source:
        raise Invalid("The callback's body holds a character that cannot be stored.", name)
    try:
        if source:
            expression.check(source)
    except BadExpression as error:
        raise Invalid(f"The callback's body {error}.", name) from None
    return source
