"""Reads the mail server's settings."""

from dataclasses import dataclass, field
from email.utils import getaddresses
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.mail.message import sanitize_address
from django.core.validators import validate_email

from inbox import environment
from inbox.environment import PREFIX

_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465, "smtp+ssl": 465}


@dataclass(frozen=True)
class Server:
    host: str = ""  # Blank when no mail is sent.
    port: int = 25
    user: str = ""
    password: str = field(default="", repr=False)
    starts_tls: bool = False
    is_tls: bool = False
    sender: str = ""


def read() -> Server:
    url, sender = environment.secret("EMAIL_URL"), environment.text("EMAIL_FROM")
    if not url:
        return Server()
    try:
        parts = urlsplit(url)
        port = parts.port or _PORTS.get(parts.scheme, 0)
        host = (parts.hostname or "").encode("idna").decode()
        extra = parts.path.strip("/") or parts.query or parts.fragment
        if parts.scheme not in _PORTS or not host or extra:
            raise ValueError
    except ValueError:
        raise ImproperlyConfigured(
            f"{PREFIX}EMAIL_URL must be like smtp+tls://USER:PASSWORD@HOST:587, or start with "
            "smtps:// or smtp://, with nothing after the port. Percent-encode any symbols in its "
            "password."
        ) from None
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    if bool(user) != bool(password) or not (user + password).isascii():
        raise ImproperlyConfigured(
            f"{PREFIX}EMAIL_URL takes both a user and a password, in ASCII, or neither."
        )
    is_tls = parts.scheme in ("smtps", "smtp+ssl")
    # A password never travels in the clear.
    starts_tls = not is_tls and (parts.scheme == "smtp+tls" or bool(password))
    return Server(host, port, user, password, starts_tls, is_tls, _checked(sender))


def _checked(sender: str) -> str:
    try:
        [(_, address)] = getaddresses([sender])
        validate_email(address)
        sanitize_address(sender, "utf-8")
    except (ValueError, ValidationError):
        raise ImproperlyConfigured(
            f"With {PREFIX}EMAIL_URL, {PREFIX}EMAIL_FROM must be one address, like "
            "inbox@example.com or Review Inbox <inbox@example.com>."
        ) from None
    return sender
