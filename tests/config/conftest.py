from contextlib import contextmanager
from pathlib import Path

import pytest
from django.db import transaction

from tests.cli.conftest import cli  # noqa: F401

EVERYTHING = Path(__file__).with_name("everything.toml").read_text(encoding="utf-8")
SECRETS = {
    "INBOX_PAYMENTS_API_KEY": "hush-key",
    "INBOX_PAYMENTS_HEADER_X_TENANT": "hush-tenant",
    "INBOX_PAYMENTS_CLIENT_SECRET": "hush-client",
    "INBOX_PAYMENTS_CHANNEL_PAGING_URL": "https://paging.invalid/hush",
    "INBOX_PAYMENTS_CHANNEL_PAGING_SIGNING_SECRET": "whsec_" + "hush" * 8,
    "INBOX_PAYMENTS_CHANNEL_MAIL_URL": "mailtos://user:hush@mail.invalid",
    "INBOX_CARGO_CALLBACK_URL": "https://cargo.invalid/answers?token=hush",
    "INBOX_CARGO_SIGNING_SECRET": "whsec_" + "hush" * 9,
}


class Config:
    def __init__(self, terminal):
        self.cli = terminal

    def export(self):
        return self.cli.run("config", "export")

    def apply(self, text, *flags):
        return self.cli.run("config", "apply", "-", *flags, stdin=_bytes(text))

    def refusal(self, text, *flags):
        return self.cli.refusal("config", "apply", "-", *flags, stdin=_bytes(text))

    def forget_secrets(self):
        for name in SECRETS:
            self.cli.monkeypatch.delenv(name)


def _bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def edited(old, new, text=EVERYTHING):
    assert text.count(old) == 1
    return text.replace(old, new)


@contextmanager
def thrown_away():
    """An installation that is gone afterwards."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@pytest.fixture
def config(cli, monkeypatch):  # noqa: F811
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    return Config(cli)
