"""examples."""

import sys
from argparse import Namespace

from reviewqueue.core.access import OPERATOR
from reviewqueue.examples.exporting import Export, Filters


def export(options: Namespace) -> None:
    made = Export(OPERATOR, Filters(options.inbox, options.action, options.verdict, options.since))
    for chunk in made.chunks():
        sys.stdout.buffer.write(chunk.encode())
    sys.stdout.buffer.flush()
    if not made.count:
        print(
            "No examples match. An example is an answer that a person gave and that was delivered.",
            file=sys.stderr,
        )
