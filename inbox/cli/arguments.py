"""Every command and flag. Each names its function as text, since that needs Django set up."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version
from typing import Any


def parser() -> ArgumentParser:
    root = ArgumentParser(
        prog="review-inbox",
        description="One queue for the questions that LangGraph agents ask people.",
    )
    root.add_argument("--version", action="version", version=_version())
    root.set_defaults(prepare=True)
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    _serving(commands)
    _users(commands)
    _inboxes(_group(commands, "inbox", "register deployments"))
    _review(commands)
    _threads(_group(commands, "thread", "look at a thread's checkpoints"))
    _backups(commands)
    return root


def _serving(commands: Any) -> None:
    demo = _command(commands, "demo", "run the inbox with example agents", "demo:demo")
    demo.add_argument("--port", type=_between(0, 65535), help="default: 8000, or a free one")
    demo.set_defaults(prepare=False, run="inbox.demo.command:demo")
    serve = _command(commands, "serve", "migrate, then run web and worker", "serving:serve")
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=_between(0, 65535), default=8000, help="default: %(default)s")
    serve.add_argument("--no-worker", action="store_true", help="serve pages and the API only")
    _command(commands, "worker", "run the worker alone", "serving:worker")


def _users(commands: Any) -> None:
    user = _group(commands, "user", "add and change users")
    add = _command(user, "add", "add a user", "users:add", "name")
    role = add.add_mutually_exclusive_group()
    role.add_argument("--admin", action="store_true", help="may do everything")
    role.add_argument("--auditor", action="store_true", help="may read everything")
    add.add_argument(
        "--password-stdin",
        action="store_true",
        help="read the password from standard input; otherwise print a link to choose one",
    )
    _command(user, "reset", "end a user's password and tokens; print a link", "users:reset", "name")
    _command(user, "deactivate", "stop a user from signing in", "users:deactivate", "name")
    token = _group(commands, "token", "make API tokens")
    _command(token, "create", "print a new API token for a user", "users:create_token", "name")


def _inboxes(inbox: Any) -> None:
    add = _command(inbox, "add", "register an inbox", "inboxes:add", "slug")
    edit = _command(inbox, "edit", "change an inbox", "inboxes:edit", "slug")
    for command in (add, edit):
        flag = command.add_argument
        flag("--url", required=command is add, help="the deployment's URL, or a Studio link")
        flag("--graph", metavar="ID", help="a graph or assistant; default: every graph")
        flag("--name", help="default: the slug")
        # Secrets come by standard input or a file, since other users can see a command's flags.
        flag("--api-key-stdin", action="store_true", help="read the API key from standard input")
        flag("--headers-file", metavar="FILE", help="extra headers, a 'Name: value' on each line")
        flag("--member", metavar="NAME", action="append", default=[], help="add a reviewer")
        flag("--send-strings", action=BooleanOptionalAction, help="send arguments as strings")
        flag("--reviewers-may-end", action=BooleanOptionalAction, help="let them end threads")
        flag("--undo-seconds", metavar="N", type=_between(0, 60), help="hold browser decisions")
    edit.add_argument("--remove-member", metavar="NAME", action="append", default=[])
    listing = _command(inbox, "list", "list the inboxes", "inboxes:show_all")
    listing.add_argument("--json", action="store_true")
    check = _command(inbox, "check", "try the connection, and list its graphs", "inboxes:check")
    check.add_argument("slug", metavar="SLUG", nargs="?", help="default: every inbox")
    moving = _command(
        inbox, "import", "add Agent Inbox's saved inboxes", "importing:import_inboxes", "file"
    )
    moving.add_argument(
        "--key-for",
        metavar="NAME",
        action="append",
        default=[],
        help="give the API key to the saved inbox with this name or id, or to 'all'",
    )
    moving.add_argument("--api-key-stdin", action="store_true", help="default: the file's key")
    _command(inbox, "pause", "stop fetching and sending", "inboxes:pause", "slug")
    _command(inbox, "resume", "start fetching and sending again", "inboxes:resume", "slug")
    _command(inbox, "remove", "remove an inbox and keep its history", "inboxes:remove", "slug")


def _review(commands: Any) -> None:
    listing = _command(commands, "list", "list items, as the queue does", "review:list_items")
    flag = listing.add_argument
    flag("--inbox", metavar="SLUG", help="default: every inbox")
    flag("--status", default="open", help="a status, or all; default: %(default)s")
    flag("--thread", metavar="ID", default="", help="only this thread's items")
    flag("--search", metavar="WORDS", default="", help="only items with these words")
    flag("--limit", type=_between(1, 200), default=50, help="up to 200; default: %(default)s")
    flag("--cursor", default="", help="go on from where the last page ended")
    show = _command(commands, "show", "show an item and its choices", "review:show")
    decide = _command(commands, "decide", "answer an item", "review:decide")
    for command in (show, decide):
        command.add_argument("id", metavar="ID", type=_between(1, 10**18))
    form = decide.add_mutually_exclusive_group(required=True).add_argument
    form("choice", metavar="CHOICE", nargs="?", help="for an item with one part")
    form("--answers", metavar="JSON", help="a list with an answer for each part, as in the API")
    flag = decide.add_argument
    flag("--text", help="a reply or a reason")
    flag("--args", metavar="JSON", help="the arguments that change")
    flag("--value", metavar="JSON", help="the value for a form or a free answer")
    flag("--version", help="refuse unless the item's form is still this one")
    for command in (listing, show, decide):
        command.add_argument("--as", dest="user", metavar="NAME", help="with this user's rights")
        command.add_argument("--json", action="store_true", help="print what the API would")


def _threads(thread: Any) -> None:
    for name, summary in (("history", "list them, newest first"), ("tree", "draw their branches")):
        flag = _command(thread, name, summary, f"threads:show_{name}", "thread").add_argument
        flag("--inbox", metavar="SLUG", help="needed for a thread that has had no item")
        flag("--limit", type=_between(1, 1000), default=100, help="default: %(default)s")
        flag("--json", action="store_true")


def _backups(commands: Any) -> None:
    backup = _command(commands, "backup", "save all data, while running", "backups:backup", "file")
    restore = _command(commands, "restore", "bring a backup back", "backups:restore")
    source = restore.add_mutually_exclusive_group(required=True).add_argument
    source("file", metavar="FILE", nargs="?")
    source("--after-pg-restore", action="store_true", help="make a restored database safe to serve")
    flag = restore.add_argument
    flag("--replace", action="store_true", help="replace existing data, and keep a copy of it")
    flag("--without-key", action="store_true", help="go on with another encryption key")
    for command in (backup, restore):
        command.set_defaults(prepare=False)


def _group(commands: Any, name: str, summary: str) -> Any:
    group = commands.add_parser(name, help=summary, description=summary)
    return group.add_subparsers(required=True, metavar="COMMAND")


def _command(commands: Any, name: str, summary: str, run: str, *positional: str) -> ArgumentParser:
    command: ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    command.set_defaults(run=f"inbox.cli.{run}")
    for argument in positional:
        command.add_argument(argument, metavar=argument.upper())
    return command


def _between(lowest: int, highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) <= highest:
            raise ArgumentTypeError(f"must be a whole number from {lowest} to {highest}")
        return int(text)

    return number


def _version() -> str:
    try:
        return version("review-inbox")
    except PackageNotFoundError:
        return "not installed"
