"""Checks an inbox's OAuth client credentials. They are sealed with its key."""

import re
from dataclasses import dataclass, field

from reviewqueue.core.secrets import Credentials, Undecryptable
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Inbox
from reviewqueue.sources import addresses
from reviewqueue.sources.base import OAuthClient

_NONE = OAuthClient("", "", "")


@dataclass(frozen=True)
class OAuthSettings:
    """None leaves a setting as it is. A blank token URL, by itself, removes them all."""

    token_url: str | None = None
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    scope: str | None = None

    @property
    def has_values(self) -> bool:
        return any((self.token_url, self.client_id, self.client_secret, self.scope))


def draft(stored: OAuthClient | None, given: OAuthSettings, *, moved: bool) -> OAuthClient | None:
    """`moved` says that the inbox has a new host, to which its tokens would go."""
    if not given.has_values and (stored is None or given.token_url is not None):
        return None
    old = stored or _NONE
    url = _token_url(old.token_url if given.token_url is None else given.token_url)
    client_id = _line(old.client_id, given.client_id, "client_id", "the client id")
    secret = _line(old.client_secret, given.client_secret, "client_secret", "the client secret")
    moved = moved or addresses.origin_of(url) != addresses.origin_of(old.token_url)
    if moved and given.client_secret is None:
        raise Invalid(
            "A host has changed, and secrets go only to the host they were entered for. "
            "Enter the client secret again, or remove OAuth.",
            "oauth_client_secret",
        )
    scope = " ".join((old.scope if given.scope is None else given.scope).split())
    if not re.fullmatch(r"[ -~]{0,2000}", scope):
        raise Invalid("Write the scopes in plain ASCII, with spaces between.", "oauth_scope")
    return OAuthClient(url, client_id, secret, scope)


def shown(inbox: Inbox) -> dict[str, str] | None:
    """All but the secret. None if it has none, or they cannot be decrypted."""
    try:
        client = Credentials.of(inbox).oauth
    except Undecryptable:
        return None
    if client is None:
        return None
    return {"token_url": client.token_url, "client_id": client.client_id, "scope": client.scope}


def _token_url(typed: str) -> str:
    try:
        url = addresses.clean_token_url(typed)
    except addresses.BadAddress as error:
        raise Invalid(str(error), "oauth_token_url") from None
    if len(url) > 500:
        raise Invalid("A token URL has up to 500 characters.", "oauth_token_url")
    return url


def _line(old: str, typed: str | None, name: str, words: str) -> str:
    text = old if typed is None else typed.strip()
    if not re.fullmatch(r"[ -~]{1,2000}", text):
        raise Invalid(f"OAuth needs {words}, as one line of plain ASCII.", f"oauth_{name}")
    return text
