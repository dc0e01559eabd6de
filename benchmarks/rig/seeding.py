"""Fills the installation that the environment names, and prints its sessions and tokens."""

import json
import sys
from dataclasses import dataclass

from inbox.cli import startup


@dataclass(frozen=True)
class Sizes:
    url: str
    inboxes: int = 0
    reviewers: int = 0  # Each is a member of two inboxes.
    open_items: int = 0
    closed_items: int = 0  # Each was decided and delivered.
    events: int = 0


def main() -> None:
    startup.prepare()
    from benchmarks.rig import rows

    print(json.dumps(rows.fill(Sizes(**json.loads(sys.argv[1])))))


if __name__ == "__main__":
    main()
