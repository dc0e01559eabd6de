"""Sends mail and chat messages through apprise, and finds out from its log why one failed."""

import importlib.util
import logging
import re
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from reviewqueue.lib.errors import Invalid
from reviewqueue.notifications import apprise_urls, wording
from reviewqueue.notifications.failures import NotSent, without_url
from reviewqueue.notifications.news import News
from reviewqueue.sources import addresses, transport
from reviewqueue.sources.base import SourceError

MISSING = (
    "Email and chat need apprise, which is not installed. Install Review Inbox with its "
    'notifications extra: in a clone, run pip install ".[notifications]". Then restart it.'
)
TIMEOUT_SECONDS = 15.0

_SYSTEM_ERROR = re.compile(r"\[(?:Errno -?\d+|SSL[^\]]*)\] ([^'\"()]+)")
_heard: ContextVar[list[logging.LogRecord]] = ContextVar("heard")


def is_installed() -> bool:
    return importlib.util.find_spec("apprise") is not None


def send(url: str, news: News) -> None:
    if not is_installed():
        raise NotSent(MISSING)
    _take_over_logs()
    heard: list[logging.LogRecord] = []
    token = _heard.set(heard)
    try:
        if _notify(_service(apprise_urls.clean(url)), news):
            return
        reason = _reason(heard, with_reply=news.is_test)
    except (NotSent, Invalid) as refusal:
        raise NotSent(str(refusal)) from None
    except Exception as error:  # Its plugins raise what they like, and quote the URL when they do.
        reason = str(error) or type(error).__name__
    finally:
        _heard.reset(token)
    raise NotSent(without_url(url, reason))


def _take_over_logs() -> None:
    logger = logging.getLogger("apprise")
    logger.addFilter(_hear)
    logger.propagate = False
    logger.setLevel(logging.DEBUG)  # A warning says that it failed, and only this level says why.
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # Its warnings quote URLs.


def _hear(record: logging.LogRecord) -> bool:
    """Records quote URLs and bodies, so they go to the thread that is sending, and to no log."""
    _heard.get([]).append(record)
    return False


def _service(url: str) -> Any:
    import apprise

    asset = apprise.AppriseAsset(
        app_id="Review Inbox",
        app_desc="Review Inbox",
        app_url="",
        image_url_mask="",
        image_url_logo="",
        interpret_emojis=False,
    )
    service = apprise.Apprise.instantiate(url, asset=asset, suppress_exceptions=False)
    if service is None:
        raise NotSent(
            "apprise cannot use this URL: it is mistyped, or its service needs another package. "
            "Compare it with the examples at appriseit.com/services."
        )
    service.redirects = False
    service.socket_connect_timeout = service.socket_read_timeout = TIMEOUT_SECONDS
    _refuse_link_local(service)
    return service


def _refuse_link_local(service: Any) -> None:
    host = getattr(service, "smtp_host", None) or service.host or ""
    try:
        addresses.refuse_link_local(host.strip("[]"))
        # For most services this part of the URL is a token, which must not go to a name server.
        if "host" in service.template_tokens and "." in host:
            with suppress(OSError):
                transport.resolve(host, service.port or 0)
    except (addresses.BadAddress, SourceError):
        raise NotSent("This URL leads to a link-local address, and those are refused.") from None


def _notify(service: Any, news: News) -> bool:
    # Called on the service itself: Apprise.notify shares a pool of threads between channels, and
    # lets a URL ask for retries, or for its failures to be ignored.
    markup = service.resolve_format("text")
    subject = wording.subject(news)
    room = service.body_maxlen - len(subject) - 20  # Some services put the subject in the body.
    body = wording.body(news, wording.MARKUPS[markup.value], room)
    return bool(service.notify(body=body, title=subject, body_format=markup))


def _reason(heard: list[logging.LogRecord], with_reply: bool) -> str:
    """A reply can repeat an agent's words, which must not be stored. A test has none."""
    said = []
    for record in heard:
        text = record.getMessage()
        label, _, detail = text.partition(":")
        if record.levelno >= logging.WARNING:
            said.append(text)
        elif label.endswith("Exception"):
            system_error = _SYSTEM_ERROR.search(detail)
            said.append(system_error[1] if system_error else detail)
        elif label == "Response Details" and with_reply and detail.strip() != "b''":
            said.append(f"It replied: {detail.strip().removeprefix('b')}")
    sentences = (each.strip().rstrip(".") + "." for each in said)
    return " ".join(dict.fromkeys(sentences)) or "apprise could not send it, and gave no reason."
