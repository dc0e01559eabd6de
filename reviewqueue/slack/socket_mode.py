"""One worker's connection to Slack. Slack gives each click to any one of the workers."""

import logging
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from django.conf import settings

from reviewqueue.notifications import slack_api
from reviewqueue.notifications.failures import NotSent
from reviewqueue.slack import envelopes

if TYPE_CHECKING:
    from slack_sdk.socket_mode import SocketModeClient
    from slack_sdk.socket_mode.request import SocketModeRequest

logger = logging.getLogger(__name__)

CONNECTED = "Connected"
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 5.0, 300.0
# The SDK takes six pings to give up a connection that was cut, and keeps a core busy meanwhile.
PING_SECONDS = 2


class Connection:
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._client: SocketModeClient | None = None
        self._problem = slack_api.obstacle()
        self._clicks: set[threading.Thread] = set()

    @property
    def state(self) -> str:
        """For the set-up page."""
        if self._client and self._client.is_connected():
            return CONNECTED
        return self._problem or "Connecting"

    def run(self) -> None:
        """Until the worker stops. Once it has connected, the SDK reconnects by itself."""
        if self._problem:
            if settings.SLACK_BOT_TOKEN:
                logger.error(self._problem)
            return
        wait = FIRST_RETRY_SECONDS
        while not self._connect() and not self._stopping.wait(wait):
            wait = min(wait * 2, LONGEST_RETRY_SECONDS)
        self._stopping.wait()
        for thread in self._clicks.copy():
            thread.join()
        if self._client:
            self._client.close()

    def _connect(self) -> bool:
        from slack_sdk.socket_mode import SocketModeClient

        try:
            with slack_api.web() as web:
                if self._client is None:
                    self._client = SocketModeClient(
                        settings.SLACK_APP_TOKEN, web_client=web, ping_interval=PING_SECONDS
                    )
                    self._client.socket_mode_request_listeners.append(self._receive)
                self._client.connect()
        except NotSent as failure:
            if self._problem != str(failure):
                logger.error("The worker cannot connect to Slack. %s", failure)
            self._problem = str(failure)
            return False
        self._problem = "It cannot open a WebSocket to Slack, and keeps trying."
        return True

    def _receive(self, client: Any, request: "SocketModeRequest") -> None:
        from slack_sdk.errors import SlackClientNotConnectedError
        from slack_sdk.socket_mode.response import SocketModeResponse

        def acknowledge(payload: envelopes.Payload | None) -> None:
            # The person did click, so it counts even if Slack cannot be told that it arrived.
            with suppress(SlackClientNotConnectedError):
                client.send_socket_mode_response(SocketModeResponse(request.envelope_id, payload))

        def work() -> None:
            try:
                envelopes.receive(request.type, request.payload, acknowledge)
            finally:
                self._clicks.discard(thread)

        if self._stopping.is_set():
            return  # Unacknowledged, so Slack tells them to try again.
        thread = threading.Thread(target=work, daemon=True)
        self._clicks.add(thread)
        thread.start()
