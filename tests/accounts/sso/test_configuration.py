import pytest
from django.core.exceptions import ImproperlyConfigured

from inbox.accounts.sso import configuration

GOOD = {"ISSUER": "https://id.example.com/", "CLIENT_ID": "inbox", "ADMIN_GROUPS": "Inbox Admins"}


@pytest.fixture
def read(monkeypatch):
    def with_changes(**changes):
        for name, value in (GOOD | changes).items():
            monkeypatch.setenv(f"REVIEW_INBOX_OIDC_{name}", str(value))
        return configuration.read()

    return with_changes


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ISSUER", ""),
        ("ISSUER", "http://id.example.com"),
        ("ISSUER", "https://id.example.com/.well-known/openid-configuration"),
        ("CLIENT_ID", ""),
        ("ADMIN_GROUPS", " , "),
        ("SESSION_HOURS", "0"),
        ("CLIENT_SECRET_FILE", "no-such-file"),
    ],
)
def test_a_wrong_setting_is_named(read, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"REVIEW_INBOX_OIDC_{name}"):
        read(**{name: value})


def test_the_secret_can_come_from_a_file_and_is_not_shown(read, tmp_path):
    (tmp_path / "secret").write_text("swordfish\n")

    given = read(CLIENT_SECRET_FILE=tmp_path / "secret", SCOPES="email groups")

    assert (given.client_secret, given.scopes) == ("swordfish", ("openid", "email", "groups"))
    assert "swordfish" not in repr(given)
