"""Writes a backup of one moment, while the server goes on running."""

import tempfile
from pathlib import Path

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, transaction
from django.utils import timezone

from inbox import environment
from inbox.backup import archive, tables
from inbox.startup import schema
from reviewqueue.db import is_postgresql
from reviewqueue.lib.errors import Conflict, NotFound
from reviewqueue.models import AuditEvent


def save(file: Path) -> archive.Manifest:
    """Migrates nothing, since an older version may be serving from this database."""
    if file.exists():
        raise Conflict(f"{file} already exists. Choose another name.")
    if not file.parent.is_dir():
        raise NotFound(f"There is no folder {file.parent}. Make it first.")
    if not holds_data():
        # Otherwise a scheduled job that lacks the settings would save nothing for months.
        raise NotFound(
            f"There is nothing to back up in {connection.settings_dict['NAME']}. Give this command "
            "the server's REVIEW_INBOX_DATA_DIR and REVIEW_INBOX_DATABASE_URL."
        )
    key = settings.ENCRYPTION_KEY
    manifest = archive.Manifest(
        timezone.now(), archive.key_check(key), "" if key_is_from_environment() else key
    )
    with tempfile.TemporaryDirectory(prefix=".backup-", dir=settings.DATA_DIR) as folder:
        copy = Path(folder) / archive.DATABASE
        if is_postgresql():
            _copy_postgresql(copy)
        else:
            with connection.cursor() as cursor:
                cursor.execute("VACUUM INTO %s", [str(copy)])
        archive.write(file, manifest, copy)
    return manifest


def holds_data() -> bool:
    """Adding the first user or inbox is already an event."""
    migrated = AuditEvent._meta.db_table in connection.introspection.table_names()
    return migrated and AuditEvent.objects.exists()


def key_is_from_environment() -> bool:
    return bool(environment.secret("ENCRYPTION_KEY"))


def _copy_postgresql(copy: Path) -> None:
    if (found := schema.compare()) is not schema.Tables.CURRENT:
        raise Conflict(f"{found.value} Until then, back it up with pg_dump.")
    with tables.sqlite_as(DEFAULT_DB_ALIAS, copy):
        schema.migrate()
    with tables.sqlite_as(tables.COPY, copy), transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        tables.copy_all(DEFAULT_DB_ALIAS, tables.COPY)
