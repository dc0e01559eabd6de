from argparse import BooleanOptionalAction
from typing import Any

from inbox.cli.arguments.building import add_command, add_group, between
from reviewqueue.sources.kinds import DEFAULT_KIND, KINDS


def declare(commands: Any) -> None:
    inbox = add_group(commands, "inbox", "register deployments and agents")
    add = add_command(inbox, "add", "register an inbox", "inboxes:add", "slug")
    edit = add_command(inbox, "edit", "change an inbox", "inboxes:edit", "slug")
    add.add_argument(
        "--kind", choices=list(KINDS), default=DEFAULT_KIND, help="default: %(default)s"
    )
    for command in (add, edit):
        flag = command.add_argument
        flag("--url", help="the deployment's URL, a Studio link, or an AG-UI endpoint")
        flag("--graph", metavar="ID", help="a graph or assistant; default: every graph")
        flag("--name", help="default: the slug")
        # Secrets come by standard input or a file, since other users can see a command's flags.
        piped = command.add_mutually_exclusive_group().add_argument
        piped("--api-key-stdin", action="store_true", help="read the API key from standard input")
        piped("--oauth-secret-stdin", action="store_true", help="read the OAuth client secret")
        flag("--oauth-token-url", metavar="URL", help='where to get tokens; "" removes OAuth')
        flag("--oauth-client-id", metavar="ID")
        flag("--oauth-scope", metavar="SCOPES", help="separated by spaces")
        flag("--headers-file", metavar="FILE", help="extra headers, a 'Name: value' on each line")
        flag("--member", metavar="NAME", action="append", default=[], help="add a reviewer")
        flag("--send-strings", action=BooleanOptionalAction, help="send arguments as strings")
        flag("--reviewers-may-end", action=BooleanOptionalAction, help="let reviewers end threads")
        flag("--decide-in-slack", action=BooleanOptionalAction, help="allow deciding in Slack")
        flag(
            "--allow-messages",
            action=BooleanOptionalAction,
            help="allow messages to finished threads; policies do not apply to them",
        )
        flag(
            "--image-host",
            metavar="HOST",
            action="append",
            help="show images from this host; '' for none",
        )
        flag(
            "--undo-seconds",
            metavar="N",
            type=between(0, 60),
            help="how long a decision in the browser can be undone",
        )
        flag(
            "--pushes-per-hour",
            metavar="N",
            type=int,
            help="the most new items that each agent may push in an hour",
        )
        flag(
            "--max-open-items",
            metavar="N",
            type=int,
            help="the most open items that each agent may have",
        )
        flag("--callback-url", metavar="URL", help="where a push inbox posts its answers")
        flag("--callback-preset", choices=("mlflow",), help="write both bodies for that endpoint")
        flag("--callback-body", metavar="CEL", help="the body for an answer")
        flag("--callback-end-body", metavar="CEL", help="the body for an ended thread")
        flag(
            "--callback-deduplicates",
            action=BooleanOptionalAction,
            help="the endpoint ignores an answer that is sent again",
        )
    edit.add_argument("--remove-member", metavar="NAME", action="append", default=[])
    add_command(inbox, "token", "print a new token for an agent", "inboxes:token", "slug", "name")
    add_command(inbox, "secret", "replace the signing secret", "inboxes:rotate_secret", "slug")
    listing = add_command(inbox, "list", "list the inboxes", "inboxes:show_all")
    listing.add_argument("--json", action="store_true")
    changes = add_command(inbox, "changes", "show unfinished changes", "inboxes:show_changes")
    changes.add_argument("--json", action="store_true")
    check = add_command(inbox, "check", "try the connection, and list its graphs", "inboxes:check")
    check.add_argument("slug", metavar="SLUG", nargs="?", help="default: every inbox")
    moving = add_command(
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
    add_command(inbox, "pause", "stop fetching and sending", "inboxes:pause", "slug")
    add_command(inbox, "resume", "start fetching and sending again", "inboxes:resume", "slug")
    remove = add_command(
        inbox, "remove", "remove an inbox and keep its history", "inboxes:remove", "slug"
    )
    for command in (add, edit, remove):
        command.add_argument("--dry-run", action="store_true", help="say what would move or close")
