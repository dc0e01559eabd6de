"""The options that the gate's and the hook's commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError

from .approvals import TOKEN_VARIABLE


def declare_inbox(parser: ArgumentParser, wait: float, advice: str) -> None:
    """`wait` is the default of --wait, and `advice` says how to choose another."""
    parser.epilog = f"The agent's token is read from {TOKEN_VARIABLE}."
    flag = parser.add_argument
    flag("--url", required=True, help="the address of Review Inbox")
    flag("--inbox", required=True, metavar="SLUG", help="a push inbox")
    flag(
        "--wait",
        type=_seconds,
        default=wait,
        metavar="SECONDS",
        help=f"how long to hold a call; {advice}; default: %(default)g",
    )


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise ArgumentTypeError("must be a number of seconds, 0 or more")
    return seconds
