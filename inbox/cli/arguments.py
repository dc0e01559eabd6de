"""Every command and flag. Each names its function as text, since that needs Django set up."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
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
    return root


def _serving(commands: Any) -> None:
    demo = _command(commands, "demo", "run the inbox with example agents", "demo:demo")
    demo.add_argument("--port", type=_port, help="default: 8000, or a free one")
    demo.set_defaults(prepare=False, run="inbox.demo.command:demo")
    serve = _command(commands, "serve", "migrate, then run web and worker", "serving:serve")
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=_port, default=8000, help="default: %(default)s")
    serve.add_argument("--no-worker", action="store_true", help="serve pages and the API only")
    _command(commands, "worker", "run the worker alone", "serving:worker")


def _users(commands: Any) -> None:
    user = _group(commands, "user", "add and change users")
    add = _command(user, "add", "add a user", "users:add", "name")
    add.add_argument("--admin", action="store_true", help="may do everything")
    add.add_argument("--auditor", action="store_true", help="may read everything")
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
    edit.add_argument("--remove-member", metavar="NAME", action="append", default=[])
    listing = _command(inbox, "list", "list the inboxes", "inboxes:show_all")
    listing.add_argument("--json", action="store_true")
    check = _command(inbox, "check", "try the connection, and list its graphs", "inboxes:check")
    check.add_argument("slug", metavar="SLUG", nargs="?", help="default: every inbox")
    _command(inbox, "pause", "stop fetching and sending", "inboxes:pause", "slug")
    _command(inbox, "resume", "start fetching and sending again", "inboxes:resume", "slug")
    _command(inbox, "remove", "remove an inbox and keep its history", "inboxes:remove", "slug")


def _group(commands: Any, name: str, summary: str) -> Any:
    group = commands.add_parser(name, help=summary, description=summary)
    return group.add_subparsers(required=True, metavar="COMMAND")


def _command(commands: Any, name: str, summary: str, run: str, *positional: str) -> ArgumentParser:
    command: ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    command.set_defaults(run=f"inbox.cli.{run}")
    for argument in positional:
        command.add_argument(argument, metavar=argument.upper())
    return command


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError("a port is a number up to 65535")
    return int(text)


def _version() -> str:
    try:
        return version("review-inbox")
    except PackageNotFoundError:
        return "not installed"
