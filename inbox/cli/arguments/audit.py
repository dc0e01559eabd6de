from typing import Any

from inbox.cli.arguments.building import add_command, add_group, day


def declare(commands: Any) -> None:
    audit = add_group(commands, "audit", "export and check the record")
    flag = add_command(
        audit, "export", "print the events, oldest first", "audit:export"
    ).add_argument
    flag("--format", choices=("jsonl", "csv"), default="jsonl", help="default: %(default)s")
    flag("--inbox", metavar="SLUG", default="", help="only this inbox's events")
    flag("--person", metavar="NAME", default="", help="only what this user did")
    flag("--kind", default="", help="a kind such as decision.made, or a family such as user")
    report = add_command(audit, "report", "print the oversight report, as HTML", "audit:report")
    report.add_argument("--inbox", metavar="SLUG", default="", help="only this inbox")
    for add in (flag, report.add_argument):
        add("--since", metavar="DAY", type=day, help="from this day, in UTC")
        add("--until", metavar="DAY", type=day, help="to the end of this day")
    verify = add_command(audit, "verify", "check the database, or an export", "audit:verify")
    verify.add_argument("file", metavar="FILE", nargs="?", help="an export; - is standard input")
    story = add_command(audit, "story", "check an export, and tell one item's story", "audit:story")
    story.add_argument("item", metavar="ITEM", type=int, help="the item's id")
    story.add_argument("file", metavar="FILE", help="an export; - is standard input")
    for command in (verify, story):
        command.add_argument(
            "--checkpoint",
            metavar="VALUE",
            action="append",
            default=[],
            help="what audit checkpoint printed earlier; may be repeated",
        )
    checkpoint = add_command(
        audit, "checkpoint", "print a value to keep elsewhere", "audit:checkpoint"
    )
    for command in (verify, story, checkpoint):
        command.set_defaults(prepare=False)  # Looking at the record must not change it.
