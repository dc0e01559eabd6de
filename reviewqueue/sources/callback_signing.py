"""Posts a message as Standard Webhooks has it."""

import base64
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

import httpx
from standardwebhooks import Webhook

from reviewqueue.sources import transport
from reviewqueue.sources.base import Rejected, SourceError, Target, Unavailable, Uncertain
from reviewqueue.sources.refusals import retry_after


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def post(target: Target, signing_secrets: Sequence[str], message_id: str, body: str) -> None:
    """Raises a SourceError unless the receiver answers 2xx."""
    now = datetime.now(UTC)
    signatures = [Webhook(each).sign(message_id, now, body) for each in signing_secrets]
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    with transport.client_for(target, refusal=_refusal, peer="receiver") as client:
        client.post(target.url, content=body.encode(), headers=headers)


def _refusal(response: httpx.Response, secrets: Sequence[str]) -> SourceError:
    """The receiver's own words are left out: they may repeat the answer, or a header."""
    status = response.status_code
    if status == 429:
        message = "The receiver asked for fewer requests (HTTP 429)."
        return Unavailable(message, retry_after(response))
    if 300 <= status < 400:
        return Uncertain(
            f"The receiver answered with a redirect (HTTP {status}), and those are not followed. "
            "If it has moved, enter its new URL."
        )
    if status >= 500 or status in (408, 499):
        return Uncertain(f"The receiver failed (HTTP {status}).")
    return Rejected(f"The receiver refused the message (HTTP {status}).", status)
