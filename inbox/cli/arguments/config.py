from typing import Any

from inbox.cli.arguments.building import add_command, add_group


def declare(commands: Any) -> None:
    config = add_group(commands, "config", "keep the set-up in a file")
    add_command(config, "export", "print the set-up as TOML, without secrets", "config:export")
    flag = add_command(config, "apply", "make it agree with a file", "config:apply").add_argument
    flag("file", metavar="FILE", help="TOML; - reads standard input")
    flag("--dry-run", action="store_true", help="print the difference, and change nothing")
    flag("--prune", action="store_true", help="also remove what is not in the file")
