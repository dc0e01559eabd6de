"""config export and config apply."""

import os
import sys
from argparse import Namespace

from inbox import textfiles
from inbox.cli import previews
from inbox.cli.terminal import one_line
from inbox.config import applying, reading, stored, writing
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.display.text import counted
from reviewqueue.lib.errors import Invalid


def export(options: Namespace) -> None:
    with write_transaction():
        lock_configuration()  # So that it holds no half of another's change.
        document = stored.document()
    sys.stdout.buffer.write(writing.as_toml(document).encode())  # TOML is UTF-8 on any terminal.
    sys.stdout.buffer.flush()


def apply(options: Namespace) -> None:
    piped = options.file == "-"
    text = textfiles.read_stdin() if piped else textfiles.read_file(options.file)
    try:
        outcome = applying.apply(
            OPERATOR, reading.read(text), os.environ, prune=options.prune, dry_run=options.dry_run
        )
    except Invalid as error:
        origin = "Standard input" if piped else options.file
        raise Invalid(f"{origin}: {error}\nNothing was changed.") from None
    for warning in outcome.warnings:
        print(f"Warning: {one_line(warning)}", file=sys.stderr)
    kept = (f"Not in the file, and kept without --prune: {key}" for key in outcome.kept)
    for line in (*outcome.changes, *kept, *outcome.moves):
        print(one_line(line))
    if not outcome.changes:
        print("Nothing to change.")
    elif options.dry_run:
        print("This was a dry run, so nothing was changed.")
    else:
        print(f"Made {counted(len(outcome.changes), 'change')}.")
        if outcome.new_users:
            print(
                "New users have no password. For a link to choose one, run: "
                "review-inbox user reset NAME"
            )
        previews.print_progress()
