from argparse import BooleanOptionalAction
from typing import Any

from inbox.cli.arguments.building import add_command, between


def declare(commands: Any) -> None:
    erase = add_command(commands, "erase", "erase a finished item's contents", "erasure:erase")
    erase.add_argument("id", metavar="ID", type=between(1, 10**18 - 1))
    erase.add_argument("--thread", action="store_true", help="erase every item of its thread")
    flag = add_command(
        commands,
        "personal-data",
        "show or change what an inbox masks and keeps",
        "erasure:personal_data",
        "slug",
    ).add_argument
    flag("--mask", metavar="KIND", nargs="*", help="any of email, phone, card and iban")
    flag("--patterns", metavar="NAME=REGEX", nargs="*", help="replace the inbox's own patterns")
    flag("--phone-country", metavar="CODE", help="of numbers without a country code, as GB")
    flag("--allow-reveal", action=BooleanOptionalAction, help="let those who decide reveal")
    flag("--retention-days", metavar="N", type=between(0, 36_500), help="0 keeps items for ever")
