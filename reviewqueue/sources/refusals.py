"""Reads a reply that is not a success: can the request have been carried out, and why not?"""

import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from reviewqueue.lib.jsontext import storable
from reviewqueue.sources.base import Rejected, SourceError, Unavailable, Uncertain

LONGEST_RETRY_AFTER = 3600.0
LONGEST_ERROR_BYTES = 1024 * 1024
BEARS_TOKEN = "bears_token"  # A request's extension.

# Some servers refuse in plain text. So do gateways, but they know nothing of these.
_SERVERS_WORDS = re.compile(r"\b(thread|assistant|graph|run)\b", re.IGNORECASE)


def error_for(response: httpx.Response, secrets: Sequence[str]) -> SourceError:
    status, said = response.status_code, _said(response)
    detail = storable(without(secrets, said or ""), 300)
    if status in (401, 403):
        what = refused(response, "the API key or headers, or needs one that is missing")
        refusal = f"The deployment refused {what} (HTTP {status})."
        reason = f"It said: “{detail}”" if detail else ""
        return Unavailable(" ".join(filter(None, [refusal, reason, *_hints(response.request)])))
    if status == 409 or (status == 422 and "already running" in (said or "")):
        return Unavailable(f"The thread is busy with another run (HTTP {status}).")
    if status == 429:
        return Unavailable(
            "The deployment asked for fewer requests (HTTP 429).", retry_after(response)
        )
    if 300 <= status < 400:
        return Uncertain(
            f"The deployment answered with a redirect (HTTP {status}), and those are not "
            "followed. If it has moved, give the inbox its new URL."
        )
    if status >= 500 or status in (408, 499):
        return Uncertain(f"The deployment failed (HTTP {status}). {detail}".strip())
    if said is None and status != 413:
        # Such as a gateway's own page while the deployment behind it restarts.
        return Unavailable(f"This is not a LangGraph server: it answered HTTP {status}.")
    refusal = f"The deployment refused the request (HTTP {status}). {detail}"
    return Rejected(refusal.strip(), status)


def refused(response: httpx.Response, otherwise: str) -> str:
    """What a 401 or a 403 is about."""
    return "the OAuth token" if response.request.extensions.get(BEARS_TOKEN) else otherwise


def _hints(request: httpx.Request) -> list[str]:
    """The headers that a LangSmith key can need beside it, and that were not sent."""
    key, hints = request.headers.get("x-api-key", ""), []
    if key.startswith(("lsv2_", "ls__")) and "x-auth-scheme" not in request.headers:
        hints.append(
            "On a deployment with custom auth, a LangSmith key also needs the header "
            "“x-auth-scheme: langsmith”."
        )
    if key.startswith("lsv2_sk_") and "x-tenant-id" not in request.headers:
        hints.append(
            "An organisation's service key also needs the header “X-Tenant-Id”, with the "
            "workspace's id."
        )
    return hints


def _said(response: httpx.Response) -> str | None:
    """The server's own words, or None when the reply does not look like the server's."""
    text = response.content[:LONGEST_ERROR_BYTES].decode(errors="replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        plain = response.headers.get("Content-Type", "").lower().startswith("text/plain")
        # A reason for refusing a key is worth showing, whoever gives it.
        telling = response.status_code in (401, 403) or _SERVERS_WORDS.search(text)
        return text if plain and telling else None
    detail = (body.get("detail") or body.get("message")) if isinstance(body, dict) else None
    if isinstance(detail, list):
        # Each problem also repeats the request, whose settings can hold secrets.
        detail = " ".join(str(each.get("msg", "")) for each in detail if isinstance(each, dict))
    return detail if isinstance(detail, str) else ""


def without(secrets: Sequence[str], text: str) -> str:
    parts = {part for each in secrets for part in re.split(r"[\s=;,]", each) if len(part) > 6}
    for secret in sorted(parts.union(filter(None, secrets)), key=len, reverse=True):
        # A short one only as a whole word, or a header of "1" would riddle the sentence.
        pattern = re.escape(secret) if len(secret) > 6 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        text = re.sub(pattern, "…", text)
    return text


def retry_after(response: httpx.Response) -> float:
    value = response.headers.get("Retry-After", "").strip()
    try:
        if value.isdecimal():
            seconds = float(value)
        else:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError, OverflowError):
        return 0
    return max(0, min(seconds, LONGEST_RETRY_AFTER))
