"""Checks, migrates and makes safe a copy of the backup, and only then puts it in place."""

import shutil
import tempfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection
from django.utils import timezone

from inbox.backup import archive, post_restore, saving, tables
from inbox.startup import locks, schema
from reviewqueue.db import is_postgresql
from reviewqueue.lib.errors import Conflict, NotFound


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    held: int
    kept: Path | None  # The folder with the data that was replaced.


def restore(file: Path, *, replace: bool, without_key: bool) -> Restored:
    if not file.is_file():
        raise NotFound(f"There is no file {file}.")
    # Beside the database, so that putting it in place is one rename.
    home = settings.DATA_DIR if is_postgresql() else _sqlite_file().parent
    with tempfile.TemporaryDirectory(prefix=".restore-", dir=home) as folder:
        copy = Path(folder) / archive.DATABASE
        manifest = archive.unpack(file, copy)
        key = _key_to_install(manifest, without_key)
        with locks.alone():
            occupied = _is_occupied()
            if occupied and not replace:
                raise Conflict(
                    f"{connection.settings_dict['NAME']} already holds data. To replace it, add "
                    "--replace; a copy of it is kept. Nothing was changed."
                )
            with tables.sqlite_as(DEFAULT_DB_ALIAS, copy):
                schema.migrate()
                held = post_restore.make_safe(manifest.made_at)
            kept = _keep_present_data() if occupied else None
            _install_database(copy)
            if key:
                _install_key(key)
    return Restored(manifest.made_at, held, kept)


def after_pg_restore() -> int:
    with locks.alone():
        if not saving.holds_data():
            raise NotFound(
                f"{connection.settings_dict['NAME']} holds no data. Run pg_restore first, and "
                "set REVIEW_INBOX_DATABASE_URL to the database that it filled."
            )
        schema.migrate()
        return post_restore.make_safe(None)


def _key_to_install(manifest: archive.Manifest, without_key: bool) -> str:
    if archive.key_check(settings.ENCRYPTION_KEY) == manifest.key_check:
        return ""
    if manifest.key and not saving.key_is_from_environment():
        return manifest.key
    if without_key:
        return ""
    where = (
        f"the {archive.KEY} inside the backup, which is a ZIP file"
        if manifest.key
        else "the key that the original had, which the backup does not hold"
    )
    raise Conflict(
        f"This backup was made with another encryption key. Set REVIEW_INBOX_ENCRYPTION_KEY to "
        f"{where}. Or add --without-key, and enter each inbox's API key and headers again. "
        "Nothing was changed."
    )


def _is_occupied() -> bool:
    try:
        return saving.holds_data()
    except DatabaseError:
        if is_postgresql():
            raise
        return True  # A damaged file may still hold something worth saving.
    finally:
        connection.close()


def _keep_present_data() -> Path:
    kept = Path(tempfile.mkdtemp(prefix=f"replaced-{_now()}-", dir=settings.DATA_DIR))
    if is_postgresql():
        schema.migrate()
        saving.save(kept / "backup.zip")
        return kept
    # As they are, because they may be too damaged to read.
    for suffix in ("", "-wal"):
        if (file := Path(f"{_sqlite_file()}{suffix}")).exists():
            shutil.copy(file, kept / f"{archive.DATABASE}{suffix}")
    if not saving.key_is_from_environment():
        shutil.copy(settings.DATA_DIR / archive.KEY, kept)
    return kept


def _install_database(copy: Path) -> None:
    if is_postgresql():
        schema.migrate()
        with tables.sqlite_as(tables.COPY, copy):
            tables.copy_all(tables.COPY, DEFAULT_DB_ALIAS)
        return
    # SQLite would replay the old database's log into the new one.
    for suffix in ("-wal", "-shm"):
        Path(f"{_sqlite_file()}{suffix}").unlink(missing_ok=True)
    archive.put_in_place(copy, _sqlite_file())


def _install_key(key: str) -> None:
    file = settings.DATA_DIR / archive.KEY
    # Another database may depend on the key that is here, and a key cannot be made again.
    shutil.copy(file, f"{file}.replaced-{_now()}")
    draft = file.with_suffix(".draft")
    draft.write_text(key + "\n")
    archive.put_in_place(draft, file)


def _sqlite_file() -> Path:
    return Path(connection.settings_dict["NAME"])


def _now() -> str:
    return f"{timezone.now():%Y%m%d-%H%M%S}"
