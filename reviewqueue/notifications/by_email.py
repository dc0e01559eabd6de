"""Tells one person by email, through the installation's mail server."""

import smtplib
import ssl
import sys
from email.utils import parseaddr
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend

from reviewqueue.lib.jsontext import storable
from reviewqueue.notifications import wording
from reviewqueue.notifications.failures import NotSent
from reviewqueue.notifications.news import MOST_ENTRIES, News

_CHECK = "An admin should check REVIEW_INBOX_EMAIL_URL."


def obstacle(user: Any) -> str:
    if not settings.EMAIL_HOST:
        return "Email is not set up here. An admin must set REVIEW_INBOX_EMAIL_URL first."
    return "" if user.email else "This needs an email address."


def send(user: Any, news: News) -> None:
    body = wording.body(news, wording.MARKUPS["text"], sys.maxsize, MOST_ENTRIES)
    footer = f"You chose these messages on your account page.\n{news.choices_url or ''}".strip()
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    headers = {
        "Message-ID": f"<{news.key.hex}@{domain.encode('idna').decode()}>",  # A repeat's too.
        "Auto-Submitted": "auto-generated",  # So that nothing answers "out of office".
    }
    text = f"{body}\n\n-- \n{footer}\n"
    mail = EmailMessage(wording.subject(news), text, to=[user.email], headers=headers)
    try:
        EmailBackend().send_messages([mail])
    except OSError as error:  # Which smtplib's and ssl's errors are too.
        raise NotSent(storable(_reason(error, news.is_test), 500)) from None


def _reason(error: OSError, is_test: bool) -> str:
    match error:
        case smtplib.SMTPAuthenticationError():
            return f"The mail server refused the user name or the password. {_CHECK}"
        case smtplib.SMTPNotSupportedError():
            return f"The mail server does not offer STARTTLS, or takes no password. {_CHECK}"
        case smtplib.SMTPRecipientsRefused():
            [(code, reply)] = error.recipients.values()
            return f"The mail server refused the address: {_reply(code, reply)}"
        case smtplib.SMTPDataError() if not is_test:
            # Its reply can repeat an agent's words, which must not be stored.
            return f"The mail server refused the message, with the code {error.smtp_code}."
        case smtplib.SMTPResponseException():
            return f"The mail server refused it: {_reply(error.smtp_code, error.smtp_error)}"
        case ssl.SSLCertVerificationError():
            return (
                f"The mail server's certificate is not trusted ({error.verify_message}). For a "
                "company's own authority, an admin sets SSL_CERT_FILE."
            )
        case ssl.SSLError():
            return (
                f"TLS failed. The mail server's port may want smtp+tls://, not smtps://. {_CHECK}"
            )
    return f"The mail server gave no answer ({error.strerror or error}). {_CHECK}"


def _reply(code: int, reply: bytes | str) -> str:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    return " ".join([str(code), *text.split()])
