"""What a change to the inboxes would do, and how far it is, on the terminal. Nothing prompts."""

import sys

from inbox.cli.terminal import one_line
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes.preview import Preview
from reviewqueue.queue import health, progress


def print_dry_run(preview: Preview) -> None:
    for warning in preview.warnings:
        print(one_line(warning))
    if not preview.moves:
        print("No item would move or close.")
    print("This was a dry run, so nothing was changed.")


def print_progress() -> None:
    """Prints the progress of any change that was left to a worker."""
    changes = progress.seen_by(OPERATOR)
    for change in changes:
        print(one_line(change.sentence), file=sys.stderr)
    if changes:
        going_on = "A worker is doing the rest. To follow it, run: review-inbox inbox changes"
        print(going_on if health.live_workers() else progress.NO_WORKER, file=sys.stderr)


def warn(preview: Preview) -> None:
    for warning in preview.warnings:
        print(f"Warning: {one_line(warning)}", file=sys.stderr)
