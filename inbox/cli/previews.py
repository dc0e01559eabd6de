"""What a change to the inboxes would do, on the terminal. Nothing prompts."""

import sys

from inbox.cli.terminal import one_line
from reviewqueue.inboxes.preview import Preview


def print_dry_run(preview: Preview) -> None:
    for warning in preview.warnings:
        print(one_line(warning))
    if not preview.moves:
        print("No item would move or close.")
    print("This was a dry run, so nothing was changed.")


def warn(preview: Preview) -> None:
    for warning in preview.warnings:
        print(f"Warning: {one_line(warning)}", file=sys.stderr)
