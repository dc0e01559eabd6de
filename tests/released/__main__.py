"""`python -m tests.released NAME` adds a folder of that name, made by the code as it is."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from inbox.cli import startup


def main(name):
    folder = Path(__file__).with_name(name)
    folder.mkdir()
    for variable in [each for each in os.environ if each.startswith("REVIEW_INBOX_")]:
        del os.environ[variable]
    os.environ["REVIEW_INBOX_DATA_DIR"] = str(folder / "data")
    startup.prepare()
    from tests.released import contents

    said = contents.make()
    said["checkpoint"] = _command("audit", "checkpoint").strip()
    (folder / "said.json").write_text(json.dumps(said, indent=1) + "\n")
    (folder / "export.jsonl").write_text(_command("audit", "export"))
    _command("backup", folder / "backup.zip")
    with closing(sqlite3.connect(folder / "data/inbox.sqlite3", isolation_level=None)) as file:
        file.executescript("PRAGMA journal_mode=DELETE; PRAGMA page_size=512; VACUUM")
    for lock in folder.glob("data/*.lock"):
        lock.unlink()


def _command(*arguments):
    return subprocess.check_output([sys.executable, "-m", "inbox", *arguments], text=True)


main(*sys.argv[1:])
