"""Runs benchmarks by name. docs/reference/speed.md has their figures and how they are taken."""

import os
import platform
import sys
from argparse import REMAINDER, ArgumentParser
from importlib import import_module

SPEED = (
    "reviewing",
    "views",
    "syncing",
    "scale",
    "crowd",
    "idle",
    "pushes",
    "soak",
    "queries",
    "conditions",
    "changes",
)
OTHERS = ("faults", "fuzzing", "guards", "handover", "limits")


def main() -> None:
    parser = ArgumentParser(prog="bin/bench", description=__doc__)
    parser.add_argument("name", nargs="?", choices=SPEED + OTHERS, help=f"default: {SPEED}")
    parser.add_argument("options", nargs=REMAINDER, help="for that benchmark")
    given = parser.parse_args()
    sys.argv = [f"bin/bench {given.name or ''}", *given.options]
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    if given.name not in OTHERS:
        print("| Work | Figure | Target | | Baseline |\n|---|---|---|---|---|", flush=True)
    for name in [given.name] if given.name else SPEED:
        if status := import_module(f"benchmarks.{name}").main():
            sys.exit(status)


if __name__ == "__main__":
    main()
