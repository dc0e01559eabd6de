"""The backup file. Every later version must go on reading each format that was ever written."""

import hmac
import json
import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from reviewqueue.lib.errors import Conflict, Invalid

FORMAT = 1
MANIFEST, DATABASE, KEY = "backup.json", "inbox.sqlite3", "encryption.key"
SMALL_MEMBER_BYTES = 64 * 1024


@dataclass(frozen=True)
class Manifest:
    made_at: datetime
    key_check: str  # Recognises the encryption key, whether or not the backup holds it.
    key: str = field(default="", repr=False)


def key_check(key: str) -> str:
    return hmac.new(key.encode(), b"review-inbox backup", "sha256").hexdigest()


def write(file: Path, manifest: Manifest, database: Path) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    described = {
        "format": FORMAT,
        "made_at": manifest.made_at.isoformat(),
        "key_check": manifest.key_check,
    }
    with tempfile.TemporaryDirectory(prefix=".backup-", dir=file.parent) as folder:
        draft = Path(folder) / "draft"
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(MANIFEST, json.dumps(described, indent=2))
            if manifest.key:
                archive.writestr(KEY, manifest.key + "\n")
            archive.write(database, DATABASE)
        put_in_place(draft, file)


def unpack(file: Path, database: Path) -> Manifest:
    """Checks all of it, and writes only to `database`."""
    damaged = Invalid(f"{file} is damaged, or is not a Review Inbox backup. Nothing was changed.")
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = _manifest(archive, file)
            with archive.open(DATABASE) as source, database.open("wb") as target:
                shutil.copyfileobj(source, target)
        if not _is_sound(database):
            raise damaged
    except (zipfile.BadZipFile, zlib.error, sqlite3.DatabaseError, EOFError, RuntimeError,
            KeyError, TypeError, ValueError):  # fmt: skip
        raise damaged from None
    return manifest


def put_in_place(draft: Path, file: Path) -> None:
    """Renames, so that it lasts through a power cut."""
    _flush(draft)
    draft.replace(file)
    _flush(file.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _manifest(archive: zipfile.ZipFile, file: Path) -> Manifest:
    described = json.loads(_small_member(archive, MANIFEST))
    if described["format"] > FORMAT:
        raise Conflict(f"{file} was written by a newer Review Inbox. Upgrade this one.")
    key = _small_member(archive, KEY).strip() if KEY in archive.namelist() else ""
    if key and key_check(key) != described["key_check"]:
        raise ValueError("The key is not the one that the manifest describes.")
    return Manifest(datetime.fromisoformat(described["made_at"]), described["key_check"], key)


def _small_member(archive: zipfile.ZipFile, name: str) -> str:
    with archive.open(name) as member:
        return member.read(SMALL_MEMBER_BYTES).decode()


def _is_sound(database: Path) -> bool:
    with closing(sqlite3.connect(database)) as copy:
        return bool(
            copy.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            and not copy.execute("PRAGMA foreign_key_check").fetchone()
            and copy.execute("SELECT 1 FROM django_migrations WHERE app = 'reviewqueue'").fetchone()
        )
