import os

import pytest

from inbox.accounts import tokens
from reviewqueue.core import access, secrets
from reviewqueue.core.secrets import Credentials
from reviewqueue.models import Inbox

ADD = ("inbox", "add", "refunds", "--url", "https://agents.invalid")


def test_an_inbox_is_added_checked_changed_and_removed(cli, cast, deployment):
    cli.run("inbox", "add", "asks", "--url", f"{deployment.url}/", "--member", "reviewer-1")
    assert "two_nodes" in cli.run("inbox", "check")
    cli.run("inbox", "edit", "asks", "--graph", "no_such_graph", "--remove-member", "reviewer-1")
    assert not Inbox.objects.get().memberships.exists()
    assert cli.attempt("inbox", "check", "asks") == 1
    assert "no graph or assistant" in cli.out
    cli.run("inbox", "edit", "asks", "--undo-seconds", 0)
    assert Inbox.objects.get().undo_seconds == 0
    cli.run("inbox", "pause", "asks")
    assert [row["sync"] for row in cli.json("inbox", "list")] == ["paused"]
    cli.run("inbox", "resume", "asks")
    assert "not synced yet" in cli.run("inbox", "list")
    cli.run("inbox", "remove", "asks")
    assert cli.json("inbox", "list") == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_secrets_come_from_standard_input_and_a_file(cli, tmp_path, encoding):
    file = tmp_path / "headers"
    file.write_bytes("X-Tenant: a:b\r\n\r\nX-Zone:eu\r\n".encode(encoding))
    cli.run(*ADD, "--api-key-stdin", "--headers-file", file, stdin="the-key\r\n".encode(encoding))
    expected = Credentials("the-key", (("X-Tenant", "a:b"), ("X-Zone", "eu")))
    assert Credentials.of(Inbox.objects.get()) == expected
    assert "the-key" not in cli.run("inbox", "list", "--json")


def test_a_refusal_leaves_no_inbox_behind(cli):
    for flags, cause in [
        (["--member", "nobody"], "no user"),
        (["--headers-file", "no-such-file"], "cannot be read"),
        (["--headers-file", os.devnull], "no headers"),
        (["--api-key-stdin"], "is empty"),
    ]:
        assert cause in cli.refusal(*ADD, *flags)
    assert not Inbox.objects.exists()


def test_a_push_inbox_gets_its_secret_once_and_its_agent_a_token(cli):
    added = cli.run("inbox", "add", "cargo", "--kind", "push")
    assert "whsec_" not in added
    assert "no callback" in cli.run("inbox", "check")
    assert "no signing secret" in cli.refusal("inbox", "secret", "cargo")

    callback = ("--callback-url", "https://agent.example.com/invocations")
    first = cli.run("inbox", "edit", "cargo", *callback, "--callback-preset", "mlflow").split()[-1]
    assert "whsec_" not in cli.run("inbox", "edit", "cargo", "--callback-deduplicates")
    second = cli.run("inbox", "secret", "cargo").strip()
    inbox = Inbox.objects.get()
    assert (secrets.secrets_of(inbox), inbox.receiver_deduplicates) == ([second, first], True)

    agent = tokens.actor_for_token(cli.run("inbox", "token", "cargo", "cargo-agent"))
    assert access.find_push_inbox(agent, "cargo") == inbox
    assert [(row["kind"], row["sync"]) for row in cli.json("inbox", "list")] == [("push", "ready")]
    assert "Enter the deployment's URL" in cli.refusal("inbox", "add", "graphs")


def test_a_dry_run_prints_what_the_change_then_warns_of(cli, make_item):
    item = make_item()
    closes = "1 waiting item of “Payments” will close."

    assert closes in cli.run("inbox", "remove", "payments", "--dry-run")
    assert "looked for" in cli.run("inbox", "edit", "payments", "--url", "b.invalid", "--dry-run")
    assert "No item would" in cli.run(*ADD[:-1], "b.invalid", "--dry-run")
    assert Inbox.objects.get(removed_at=None).url == item.inbox.url
    cli.run("inbox", "remove", "payments")
    assert f"Warning: {closes}" in cli.err


def test_a_change_of_masks_says_what_is_left_to_the_worker(cli, inbox, make_item, monkeypatch):
    monkeypatch.setattr("reviewqueue.items.backlog.begin", lambda *_: None)
    make_item()
    assert '"email"' in cli.run("personal-data", inbox.slug, "--mask", "email")
    assert "Updating masks" in cli.err
