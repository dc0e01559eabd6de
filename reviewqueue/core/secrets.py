"""An inbox's secrets, encrypted at rest."""

import base64
import hashlib
import json
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass, field

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings

from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Inbox
from reviewqueue.sources.base import OAuthClient, Target, Unavailable

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}")
_HEADER_VALUE = re.compile(r"[ -~]{1,8000}")
_OUR_HEADERS = frozenset(
    {"host", "connection", "content-length", "content-type", "transfer-encoding", "upgrade",
     "accept-encoding", "content-encoding", "expect", "webhook-id", "webhook-timestamp",
     "webhook-signature"}
)  # fmt: skip


class Undecryptable(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "This inbox's key cannot be decrypted. Give every process the same "
            "REVIEW_INBOX_ENCRYPTION_KEY, or enter the key and headers again."
        )


@dataclass(frozen=True)
class Credentials:
    api_key: str = field(default="", repr=False)
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    oauth: OAuthClient | None = None

    @classmethod
    def of(cls, inbox: Inbox) -> "Credentials":
        if not inbox.sealed_credentials:
            return cls()
        api_key, headers, *oauth = json.loads(unseal(inbox.sealed_credentials))
        client = OAuthClient(*oauth) if oauth else None
        return cls(api_key, tuple((name, value) for name, value in headers), client)

    def sealed(self) -> str:
        values = [self.api_key, self.headers, *(astuple(self.oauth) if self.oauth else ())]
        return seal(json.dumps(values)) if self != Credentials() else ""


def target_of(inbox: Inbox) -> Target:
    stored = Credentials.of(inbox)
    return Target(inbox.address, inbox.graph, stored.api_key, stored.headers, oauth=stored.oauth)


def clean_api_key(typed: str) -> str:
    key = typed.strip()
    if key and not _HEADER_VALUE.fullmatch(key):
        raise Invalid("An API key is one line of plain letters, digits and symbols.", "api_key")
    return key


def clean_headers(typed: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    # No message quotes what was typed: a value in the place of a name would be a secret.
    headers = tuple((name.strip(), value.strip()) for name, value in typed)
    for number, (name, value) in enumerate(headers, 1):
        if not _HEADER_NAME.fullmatch(name) or not _HEADER_VALUE.fullmatch(value):
            raise Invalid(f"Write header {number} as Name: value, in plain ASCII.", "headers")
        if name.lower() in _OUR_HEADERS:
            raise Invalid(f"The {name} header is set for each request. Leave it out.", "headers")
    if len({name.lower() for name, _ in headers}) < len(headers):
        raise Invalid("A header is given twice. Keep one.", "headers")
    return headers


def header_lines(lines: Iterable[str]) -> list[tuple[str, str]]:
    return [line.partition(":")[::2] for line in lines if line.strip()]


def seal(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def unseal(sealed: str) -> str:
    try:
        return _cipher().decrypt(sealed).decode()
    except InvalidToken:
        raise Undecryptable from None


def _cipher() -> Fernet:
    key = hashlib.sha256(settings.ENCRYPTION_KEY.encode()).digest()
    return Fernet(base64.urlsafe_b64encode(key))


# The old secret signs too for this long, so that a receiver can be changed at leisure.
OVERLAP_SECONDS = 24 * 3600


def secrets_of(inbox: Inbox) -> list[str]:
    """The newest first."""
    try:
        newest, older, until = json.loads(unseal(inbox.sealed_signing_secrets))
    except Undecryptable:
        raise Unavailable(
            "The signing secret cannot be decrypted. Give every process the same "
            "REVIEW_INBOX_ENCRYPTION_KEY, or replace the secret."
        ) from None
    return [newest, older] if older and time.time() < until else [newest]


def clean_signing_secret(typed: str) -> str:
    """One that an operator chose, such as the one that a receiver already has."""
    secret = typed.strip()
    with suppress(ValueError):
        key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
        if secret.startswith("whsec_") and 24 <= len(key) <= 64:
            return secret
    raise Invalid("A signing secret is whsec_ and 24 to 64 bytes in base64.", "signing_secret")


def renewed(inbox: Inbox, chosen: str = "") -> str:
    """A new secret, sealed with the one that it replaces."""
    # Late, so that a process which only serves pages does not load the HTTP libraries.
    from reviewqueue.sources.callback_signing import new_secret

    older = ""
    with suppress(Unavailable):
        older = secrets_of(inbox)[0]
    newest = clean_signing_secret(chosen) if chosen else new_secret()
    return seal(json.dumps([newest, older, time.time() + OVERLAP_SECONDS]))


def newly_made(saved: Inbox, before: Inbox | None) -> str | None:
    """The secret, if this very change made it: it is shown only then."""
    had_one = before and before.sealed_signing_secrets
    return secrets_of(saved)[0] if saved.sealed_signing_secrets and not had_one else None
