import re
from types import SimpleNamespace

import pytest

from inbox.accounts import tokens
from inbox.accounts.models import Identity, User


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_piped_password_keeps_its_spaces_and_loses_its_line_ending(cli, encoding):
    typed = " a long phrasé \r\n".encode(encoding)
    cli.run("user", "add", "auditor", "--auditor", "--password-stdin", stdin=typed)
    user = User.objects.get()
    assert user.role == "auditor"
    assert user.check_password(" a long phrasé ")


@pytest.mark.parametrize(
    "typed", [b"", b"short", b"a long phrase\nand another", b"caf\xe9 au lait"]
)
def test_a_bad_password_adds_nobody(cli, typed):
    cli.refusal("user", "add", "admin", "--password-stdin", stdin=typed)
    assert not User.objects.exists()


def test_an_address_is_set_checked_and_removed(cli):
    cli.run("user", "add", "reviewer", "--email", "desk@example.com")
    assert "one email address" in cli.refusal("user", "email", "reviewer", "desk")
    assert User.objects.get().email == "desk@example.com"
    cli.run("user", "email", "reviewer", "")
    assert User.objects.get().email == ""


def test_without_a_password_a_link_is_printed(cli):
    secret = re.search(r"/welcome/([^/]+)/", cli.run("user", "add", "reviewer"))[1]
    assert tokens.find_link(secret).user.username == "reviewer"
    assert "already a user" in cli.refusal("user", "add", "Reviewer")


@pytest.mark.parametrize("command", ["reset", "deactivate"])
def test_a_token_works_until_its_user_is_reset_or_deactivated(cli, cast, command):
    token = cli.run("token", "create", "reviewer-1")
    assert tokens.actor_for_token(token).name == "reviewer-1"
    cli.run("user", command, "reviewer-1")
    assert tokens.actor_for_token(token) is None


def test_a_single_sign_on_user_is_given_no_link_that_cannot_work(cli, cast, settings):
    settings.OIDC = SimpleNamespace(issuer="https://id.example.com")
    Identity.objects.create(user=cast.reviewer.user, issuer=settings.OIDC.issuer, subject="id-1")
    said = cli.run("user", "reset", "reviewer-1")
    assert "single sign-on" in said
    assert "/welcome/" not in said
