import os
import re
import runpy

import pytest
from django.core.checks import run_checks
from django.core.exceptions import ImproperlyConfigured
from django.test import override_settings

from inbox import environment
from tests.operations.installation import ROOT

KEY = "k" * 40
SECURITY = ("ALLOWED_", "CSRF_", "SECRET_", "SECURE_", "SESSION_", "SILENCED_")


@pytest.fixture
def load(monkeypatch, tmp_path):
    def load_settings(**given):
        named = {f"REVIEW_INBOX_{name}": str(value) for name, value in given.items()}
        monkeypatch.setattr(os, "environ", {"REVIEW_INBOX_DATA_DIR": str(tmp_path)} | named)
        return runpy.run_module("inbox.settings")

    return load_settings


pytestmark = pytest.mark.filterwarnings("ignore:'inbox.settings' found in sys.modules")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("URL", "inbox.example.com"),
        ("URL", "https://example.com/inbox"),
        ("URL", "https://example.com?a=1"),
        ("URL", "https://example.com:port"),
        ("URL", "https://admin@example.com"),
        ("ALLOWED_HOSTS", "https://example.com"),
        ("ALLOWED_HOSTS", "example.com:8000"),
        ("TRUSTED_PROXIES", "proxy.example.com"),
        ("DATABASE_URL", "mysql://db.example.com/inbox"),
        ("DATABASE_URL", "postgresql://db.example.com"),
        ("DATABASE_URL", "postgresql://inbox:a/b@db.example.com/inbox"),
        ("DATABASE_URL", "sqlite:///"),
        ("DATA_DIR", f"{os.devnull}/data"),
        ("SECRET_KEY", "short"),
        ("ENCRYPTION_KEY_FILE", os.devnull),
        ("METRICS_TOKEN_FILE", "no-such-file"),
        ("LOG_LEVEL", "loud"),
        ("EMAIL_URL", "mail.example.com"),
        ("EMAIL_URL", "smtp://inbox:a/b@mail.example.com"),
        ("EMAIL_URL", "smtp://inbox@mail.example.com"),
        ("EMAIL_URL", "smtp://mail.example.com"),  # With no sender.
        ("ENCRIPTION_KEY", KEY),
    ],
)
def test_a_wrong_setting_is_named(load, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"REVIEW_INBOX_{name}"):
        load(**{name: value})


def test_what_kubernetes_sets_for_a_service_is_not_taken_for_a_misspelling(load):
    given = {"PORT": "tcp://10.0.0.7:80", "SERVICE_HOST": "10.0.0.7", "SERVICE_PORT": "80"}
    assert load(**given)["DEBUG"] is False


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_secret_is_read_from_a_file_however_it_was_saved(load, tmp_path, encoding):
    (tmp_path / "key").write_bytes(f"{KEY}\r\n".encode(encoding))
    assert load(ENCRYPTION_KEY_FILE=tmp_path / "key")["ENCRYPTION_KEY"] == KEY
    assert not (tmp_path / "encryption.key").exists()


def test_a_file_that_could_be_misread_is_refused(load, tmp_path):
    (tmp_path / "key").write_bytes(KEY.encode("utf-16-le"))
    with pytest.raises(ImproperlyConfigured, match="Save it as UTF-8"):
        load(ENCRYPTION_KEY_FILE=tmp_path / "key")


def test_the_public_url_is_spelled_as_a_browser_sends_it(load):
    settings = load(URL=" HTTPS://Inbox.Example.com:443/ ")
    assert settings["CSRF_TRUSTED_ORIGINS"] == ["https://inbox.example.com"]
    assert settings["SESSION_COOKIE_SECURE"]
    assert "[fd00::7]" in load(URL="http://[fd00::7]:8000")["ALLOWED_HOSTS"]


def test_djangos_deployment_checks_pass_once_the_public_url_is_https(load):
    def warnings(**given):
        chosen = {name: each for name, each in load(**given).items() if name.startswith(SECURITY)}
        with override_settings(**chosen):
            found = run_checks(tags=["security"], include_deployment_checks=True)
            return [each.id for each in found if not each.is_silenced()]

    assert warnings(URL="http://inbox.example.com")
    assert warnings(URL="https://inbox.example.com") == []


def test_the_docs_list_exactly_the_variables_that_are_read(load):
    load()
    table = re.findall(
        r"^\| `REVIEW_INBOX_.*", (ROOT / "docs/reference/settings.md").read_text(), re.M
    )
    first_cells = " ".join(row.split("|")[1] for row in table)
    assert set(re.findall(r"REVIEW_INBOX_(\w+)", first_cells)) == environment.names_read
