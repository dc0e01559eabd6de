"""Every command and flag. Each names its function as text, since that needs Django set up."""

from argparse import ArgumentParser
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from inbox.cli.arguments import audit, config, erasure, examples, inboxes
from inbox.cli.arguments.building import add_command, add_group, between
from inbox.client import claude_command
from inbox.client.gate import command as gate


def parser() -> ArgumentParser:
    root = ArgumentParser(
        prog="review-inbox",
        description="One queue for the questions that AI agents ask people.",
    )
    root.add_argument("--version", action="version", version=_version())
    root.set_defaults(prepare=True)
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    _serving(commands)
    _users(commands)
    inboxes.declare(commands)
    config.declare(commands)
    _review(commands)
    _threads(add_group(commands, "thread", "look at a thread's checkpoints"))
    audit.declare(commands)
    examples.declare(commands)
    erasure.declare(commands)
    _backups(commands)
    return root


def _serving(commands: Any) -> None:
    demo = add_command(commands, "demo", "run the inbox with example agents", "demo:demo")
    demo.add_argument("--port", type=between(0, 65535), help="default: 8000, or a free one")
    demo.set_defaults(prepare=False, run="inbox.demo.command:demo")
    serve = add_command(commands, "serve", "migrate, then run web and worker", "serving:serve")
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=between(0, 65535), default=8000, help="default: %(default)s")
    serve.add_argument("--no-worker", action="store_true", help="serve pages and the API only")
    add_command(commands, "worker", "run the worker alone", "serving:worker")
    mcp = add_command(commands, "mcp", gate.SUMMARY, "")
    mcp.set_defaults(prepare=False, run="inbox.client.gate.command:run")
    gate.declare(mcp)
    hook = add_command(commands, "hook", claude_command.SUMMARY, "")
    hook.set_defaults(prepare=False, run="inbox.client.claude_command:run")
    claude_command.declare(hook)


def _users(commands: Any) -> None:
    user = add_group(commands, "user", "add and change users")
    add = add_command(user, "add", "add a user", "users:add", "name")
    role = add.add_mutually_exclusive_group()
    role.add_argument("--admin", action="store_true", help="may do everything")
    role.add_argument("--auditor", action="store_true", help="may read everything")
    add.add_argument(
        "--password-stdin",
        action="store_true",
        help="read the password from standard input; otherwise print a link to choose one",
    )
    add.add_argument("--email", default="", metavar="ADDRESS", help="for their notifications")
    summary = 'set the address for a user\'s notifications; "" removes it'
    add_command(user, "email", summary, "users:set_email", "name", "address")
    add_command(
        user, "reset", "end a user's password and tokens; print a link", "users:reset", "name"
    )
    add_command(user, "deactivate", "stop a user from signing in", "users:deactivate", "name")
    token = add_group(commands, "token", "make, list and revoke API tokens")
    add_command(token, "create", "print a new API token for a user", "users:create_token", "name")
    add_command(token, "list", "list a user's or an agent's tokens", "users:list_tokens", "name")
    revoking = add_command(token, "revoke", "stop one token", "users:revoke_token", "name")
    revoking.add_argument("id", metavar="ID", type=between(1, 10**18), help="from token list")


def _review(commands: Any) -> None:
    listing = add_command(commands, "list", "list items, as the queue does", "review:list_items")
    flag = listing.add_argument
    flag("--inbox", metavar="SLUG", help="default: every inbox")
    flag("--status", default="open", help="a status, or all; default: %(default)s")
    flag("--thread", metavar="ID", default="", help="only this thread's items")
    flag("--search", metavar="WORDS", default="", help="only items with these words")
    flag("--limit", type=between(1, 200), default=50, help="up to 200; default: %(default)s")
    flag("--cursor", default="", help="go on from where the last page ended")
    show = add_command(commands, "show", "show an item and its choices", "review:show")
    decide = add_command(commands, "decide", "answer an item", "review:decide")
    for command in (show, decide):
        command.add_argument("id", metavar="ID", type=between(1, 10**18))
    show.add_argument("--reveal", action="store_true", help="show masked values, on the record")
    form = decide.add_mutually_exclusive_group(required=True).add_argument
    form("choice", metavar="CHOICE", nargs="?", help="for an item with one part")
    form("--answers", metavar="JSON", help="a list with an answer for each part, as in the API")
    flag = decide.add_argument
    flag("--text", help="a reply or a reason")
    flag("--args", metavar="JSON", help="the arguments that change")
    flag("--value", metavar="JSON", help="the value for a form or a free answer")
    flag("--reason", default="", help="a reason for the record; the agent is not sent it")
    flag("--reason-label", metavar="LABEL", default="", help="one of the inbox's reasons")
    flag("--version", help="refuse unless the item's form is still this one")
    for command in (listing, show, decide):
        command.add_argument("--as", dest="user", metavar="NAME", help="act as this user")
        command.add_argument("--json", action="store_true", help="print what the API would")


def _threads(thread: Any) -> None:
    for name, summary in (("history", "list them, newest first"), ("tree", "draw their branches")):
        flag = add_command(thread, name, summary, f"threads:show_{name}", "thread").add_argument
        flag("--inbox", metavar="SLUG", help="needed for a thread that has had no item")
        flag("--limit", type=between(1, 1000), default=100, help="default: %(default)s")
        flag("--json", action="store_true")


def _backups(commands: Any) -> None:
    backup = add_command(
        commands, "backup", "save all data, while running", "backups:backup", "file"
    )
    restore = add_command(commands, "restore", "bring a backup back", "backups:restore")
    source = restore.add_mutually_exclusive_group(required=True).add_argument
    source("file", metavar="FILE", nargs="?")
    source("--after-pg-restore", action="store_true", help="make a restored database safe to serve")
    flag = restore.add_argument
    flag("--replace", action="store_true", help="replace existing data, and keep a copy of it")
    flag("--without-key", action="store_true", help="go on with another encryption key")
    for command in (backup, restore):
        command.set_defaults(prepare=False)


def _version() -> str:
    try:
        return version("review-inbox")
    except PackageNotFoundError:
        return "not installed"
