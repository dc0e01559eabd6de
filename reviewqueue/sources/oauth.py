"""Access tokens by OAuth's client credentials grant. They are kept only in memory."""

import base64
import json
import re
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import quote_plus

import httpx

from reviewqueue.lib.clock import stopwatch
from reviewqueue.lib.jsontext import storable
from reviewqueue.sources.base import OAuthClient, Rejected, SourceError, Unavailable
from reviewqueue.sources.refusals import LONGEST_ERROR_BYTES, retry_after, without

RENEW_AHEAD_SECONDS = 60.0
ASSUMED_SECONDS = 300.0  # For a token whose lifetime is not given.
LONGEST_SECONDS = 24 * 3600.0
REPLY_SECONDS = 10.0
REST_SECONDS = 2.0  # After a failure, so that those who waited for it do not each try in turn.

Connect = Callable[[OAuthClient, float], httpx.Client]  # With the seconds that a reply may take.


class Tokens:
    """One client's token, which all of a process's threads share."""

    def __init__(self, client: OAuthClient) -> None:
        self._client = client
        self._renewing = threading.Lock()  # Held while the token server is asked.
        self._lock = threading.Lock()  # For the token and its times. Never held for long.
        self._token, self._failure, self._secret_in_body = "", "", False
        self._age, self._renew_after, self._lifetime = stopwatch(), 0.0, 0.0
        self._since_failure, self._rest = stopwatch(), 0.0

    def current(self, connect: Connect, seconds: float) -> str:
        """Raises only Unavailable, since the request that needs the token has not left.

        `seconds` is how long that request would itself wait, which on a page is not long.
        """
        seconds, lasting = min(seconds, REPLY_SECONDS), self._lasting()
        # Nobody waits for another thread's renewal while the old token still works.
        if not self._renewing.acquire(timeout=0 if lasting else seconds):
            if lasting:
                return lasting
            raise Unavailable(
                "Getting an OAuth token failed. The token server has not replied yet."
            )
        try:
            if self._age() >= self._renew_after and self._since_failure() >= self._rest:
                return self._renew(connect, seconds)
        except SourceError as error:
            asked = error.retry_after if isinstance(error, Unavailable) else 0
            self._failure = str(error)
            self._since_failure, self._rest = stopwatch(), max(REST_SECONDS, asked)
        finally:
            self._renewing.release()
        if token := self._lasting():
            return token
        rest = max(0, self._rest - self._since_failure())
        raise Unavailable(f"Getting an OAuth token failed. {self._failure}".strip(), rest)

    def note_refusal(self, token: str, status: int) -> None:
        """The next request gets a new token. The one that was refused is not repeated from here."""
        with self._lock:
            # Some gateways say 403 of a stale token, but of a new one it means a missing right.
            is_old = self._age() > RENEW_AHEAD_SECONDS
            if token == self._token and (status == 401 or (status == 403 and is_old)):
                self._renew_after = self._lifetime = 0

    def _lasting(self) -> str:
        with self._lock:
            return self._token if self._age() < self._lifetime else ""

    def _renew(self, connect: Connect, limit: float) -> str:
        age = stopwatch()
        with connect(self._client, limit) as http:
            try:
                reply = self._ask(http, self._secret_in_body)
            except Rejected as refusal:
                if refusal.status not in (400, 401, 403):
                    raise
                # Providers take the secret in a header or in the body, and few say which.
                try:
                    reply = self._ask(http, not self._secret_in_body)
                except Rejected as second:
                    raise second if "invalid_client" in str(refusal) else refusal from None
                self._secret_in_body = not self._secret_in_body
        token, seconds = _granted(reply)
        with self._lock:
            self._token, self._age, self._lifetime = token, age, seconds
            self._renew_after = seconds - min(RENEW_AHEAD_SECONDS, seconds / 2)
        return token

    def _ask(self, http: httpx.Client, secret_in_body: bool) -> httpx.Response:
        client, headers = self._client, {"Accept": "application/json"}
        form = {"grant_type": "client_credentials"}
        if client.scope:
            form["scope"] = client.scope
        if secret_in_body:
            form |= {"client_id": client.client_id, "client_secret": client.client_secret}
        else:
            headers["Authorization"] = f"Basic {_basic(client)}"
        return http.post(client.token_url, data=form, headers=headers)


@lru_cache(maxsize=1024)
def tokens_of(client: OAuthClient) -> Tokens:
    return Tokens(client)


def refusal(client: OAuthClient, response: httpx.Response, _: Sequence[str]) -> SourceError:
    status, body = response.status_code, _object(response)
    if status == 429:
        message = "The token server asked for fewer requests (HTTP 429)."
        return Unavailable(message, retry_after(response))
    if status >= 500:
        return Unavailable(f"The token server failed (HTTP {status}).")
    words = (body.get(name) for name in ("error", "error_description"))
    if said := " ".join(": ".join(each for each in words if isinstance(each, str)).split()):
        secrets = [client.client_secret, quote_plus(client.client_secret), _basic(client)]
        detail = storable(without(secrets, said), 300)
        return Rejected(f"The token server refused (HTTP {status}): “{detail}”", status)
    hint = "the client id and secret" if status in (401, 403) else "the token URL"
    return Rejected(f"The token server answered HTTP {status}. Check {hint}.", status)


def _basic(client: OAuthClient) -> str:
    pair = f"{quote_plus(client.client_id)}:{quote_plus(client.client_secret)}"
    return base64.b64encode(pair.encode()).decode()


def _granted(reply: httpx.Response) -> tuple[str, float]:
    body = _object(reply)
    token = body.get("access_token")
    if not isinstance(token, str) or not re.fullmatch(r"[!-~]{1,32000}", token):
        raise Unavailable("The token server's reply holds no access token. Check the token URL.")
    if str(body.get("token_type", "bearer")).lower() != "bearer":
        raise Unavailable("The token server gave a token of another type than Bearer.")
    try:
        seconds = float(body["expires_in"])  # Some give it as a string.
    except (KeyError, TypeError, ValueError, OverflowError):
        seconds = ASSUMED_SECONDS
    return token, min(seconds, LONGEST_SECONDS) if seconds > 0 else ASSUMED_SECONDS


def _object(response: httpx.Response) -> dict[str, Any]:
    try:
        body = json.loads(response.content[:LONGEST_ERROR_BYTES])
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}
