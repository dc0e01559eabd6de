"""erase and personal-data."""

import json
from argparse import Namespace
from contextlib import suppress
from dataclasses import asdict, fields, replace

from django.db import OperationalError

from inbox.cli import previews
from reviewqueue.core.access import OPERATOR, find_inbox
from reviewqueue.masking.detection import Pattern
from reviewqueue.privacy import erasure, settings, sqlite_vacuum


def erase(options: Namespace) -> None:
    for item_id in erasure.erase(OPERATOR, options.id, whole_thread=options.thread):
        print(f"Erased item {item_id}.")
    with suppress(OperationalError):  # The database is busy, so a worker finishes it.
        sqlite_vacuum.remove()


def personal_data(options: Namespace) -> None:
    inbox = find_inbox(OPERATOR, options.slug)
    current = settings.of(inbox)
    given = {each.name: getattr(options, each.name) for each in fields(current)}
    changes = {name: value for name, value in given.items() if value is not None}
    if "patterns" in changes:
        changes["patterns"] = tuple(Pattern(*each.partition("=")[::2]) for each in options.patterns)
    if options.retention_days == 0:
        changes["retention_days"] = None
    if changes:
        current = settings.save(OPERATOR, inbox, replace(current, **changes))
        previews.print_progress()
    print(json.dumps(asdict(current), indent=2))
