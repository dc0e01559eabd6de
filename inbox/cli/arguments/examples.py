from typing import Any

from inbox.cli.arguments.building import add_command, add_group, day


def declare(commands: Any) -> None:
    examples = add_group(commands, "examples", "use people's decisions to improve an agent")
    export = add_command(examples, "export", "print them as JSON Lines", "examples:export")
    flag = export.add_argument
    flag("--inbox", metavar="SLUG", default="", help="only this inbox's")
    flag("--action", metavar="NAME", default="", help="only those of this action or tool")
    flag("--verdict", default="", help="only accepted, edited, refused or other")
    flag("--since", metavar="DAY", type=day, help="decided from this day on, in UTC")
