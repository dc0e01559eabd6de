from inbox.accounts import tokens
from inbox.accounts.models import Token


def test_a_taken_name_still_gets_its_token_with_a_warning(cli):
    for slug in ("cargo", "post"):
        cli.run("inbox", "add", slug, "--kind", "push")
    cli.run("inbox", "token", "cargo", "agent")
    assert not cli.err

    printed = cli.run("inbox", "token", "post", "agent")

    assert tokens.actor_for_token(printed).name == "agent"
    assert "already an agent of “cargo”" in cli.err


def test_one_token_is_found_in_the_list_and_revoked(cli, cast):
    first, second = (cli.run("token", "create", "admin").strip() for _ in range(2))
    [row] = [row for row in cli.run("token", "list", "admin").splitlines() if first[-4:] in row]

    cli.run("token", "revoke", "admin", row.split()[0])

    assert Token.objects.get().ending == second[-4:]
