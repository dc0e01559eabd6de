"""inbox import: Agent Inbox's saved inboxes, from a file."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from getpass import getpass
from pathlib import Path

from inbox.cli import previews
from inbox.cli.terminal import line_from_stdin
from reviewqueue.core.access import OPERATOR
from reviewqueue.display import visible
from reviewqueue.inboxes import agent_inbox, importing
from reviewqueue.inboxes.importing import Row
from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import MAX_BYTES


def import_inboxes(options: Namespace) -> int:
    try:
        with Path(options.file).expanduser().open("rb") as file:
            saved = agent_inbox.read(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise Invalid(f"{options.file} cannot be read: {error.strerror}.") from None
    rows = importing.plan(saved.inboxes)
    key_for = {row.number for name in options.key_for for row in _named(rows, name)}
    if options.api_key_stdin and not key_for:
        raise Invalid("Say which inboxes get the key, with --key-for NAME or --key-for all.")
    api_key = _api_key(options, saved.api_key) if key_for else ""
    found = importing.preview(rows)
    done = importing.carry_out(OPERATOR, rows, api_key, key_for)
    previews.warn(found)
    for row in done:
        print(visible(_outcome(row)))
    if saved.api_key and not key_for:
        print("The file's API key was not stored. To store it, run this again with --key-for NAME.")
    previews.print_progress()
    return int(any(row.problem for row in done))


def _named(rows: Sequence[Row], name: str) -> list[Row]:
    able = [row for row in rows if row.takes_key]
    found = [row for row in able if name in ("all", row.saved.name, row.saved.id)]
    if not found:
        names = ", ".join(f"“{row.saved.name}”" for row in able) or "none"
        raise Invalid(f"No inbox in the file that can take a key is named “{name}”. Use: {names}.")
    # Two deployments often run a graph of one name, and the key may be meant for only one.
    if name != "all" and len({row.saved.url for row in found}) > 1:
        ids = ", ".join(f"{row.saved.id} ({row.inbox.url})" for row in found if row.inbox)
        raise Invalid(f"Several inboxes in the file are named “{name}”. Use an id: {ids}.")
    return found


def _api_key(options: Namespace, in_file: str) -> str:
    if options.api_key_stdin:
        return line_from_stdin("API key")
    if not in_file and not sys.stdin.isatty():
        raise Invalid("The file holds no API key. Give one with --api-key-stdin.")
    return in_file or getpass("API key: ")


def _outcome(row: Row) -> str:
    if row.inbox is None:
        return f"Skipped {row.saved.name or f'entry {row.number}'}: {row.problem}"
    what = f"{row.inbox.slug}: {row.inbox.graph or 'every graph'} at {row.inbox.url}"
    return f"{'Added' if row.is_new else 'Already here as'} {what}" + (
        ", with the key" if row.takes_key else ""
    )
