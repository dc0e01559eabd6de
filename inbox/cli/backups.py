"""backup and restore. They start without migrating, so they import models only once set up."""

from argparse import Namespace
from pathlib import Path

from inbox.cli import startup
from inbox.startup import locks


def backup(options: Namespace) -> None:
    startup.configure()
    from inbox.backup import saving

    with locks.starting():
        pass  # Waits out a migration or a restore, and keeps the next restore away.
    manifest = saving.save(Path(options.file).expanduser())
    print(f"Saved {options.file}.")
    if manifest.key:
        print("It holds the encryption key and every payload, so keep it private.")
    else:
        print("It does not hold REVIEW_INBOX_ENCRYPTION_KEY. Keep that too: a restore needs it.")


def restore(options: Namespace) -> None:
    startup.configure()
    from inbox.backup import restoring

    if options.after_pg_restore:
        held = restoring.after_pg_restore()
        print("The restored database is ready to serve.")
    else:
        restored = restoring.restore(
            Path(options.file).expanduser(),
            replace=options.replace,
            without_key=options.without_key,
        )
        held = restored.held
        print(f"Restored the backup of {restored.made_at:%Y-%m-%d %H:%M:%S %Z}.")
        if restored.kept:
            print(f"What it replaced is in {restored.kept}")
    if held:
        print(f"Answers that were waiting to be sent are held under Needs attention: {held}.")
