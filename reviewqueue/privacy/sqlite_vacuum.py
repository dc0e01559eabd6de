"""Takes erased bytes out of SQLite's files. PostgreSQL leaves that to its own vacuum.

secure_delete zeroes the rows themselves. Their words stay in the search index until it is merged,
a row that was once moved between pages can leave a copy until the file is rewritten, and old pages
stay in the write-ahead log until it is emptied.
"""

from itertools import chain, repeat

from django.db import connection
from django.db.backends.utils import CursorWrapper

from reviewqueue.db import is_postgresql
from reviewqueue.db.pacing import paced
from reviewqueue.models import Residue

PAGES_AT_ONCE = 500
WAIT_FOR_READERS_MS = 500
LARGEST_REWRITTEN = 32 * 1024 * 1024  # Bytes. Writers wait meanwhile, and give up after 5 seconds.

_MERGE = "INSERT INTO reviewqueue_words_fts (reviewqueue_words_fts, rank) VALUES ('merge', %s)"


def note() -> None:
    """In the erasing transaction, so that a worker finishes the job after a crash."""
    if not is_postgresql():
        Residue.objects.create()


def remove() -> None:
    newest = Residue.objects.order_by("pk").last()
    if newest is None or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        if not is_postgresql():  # The rows can also have come with a backup.
            _merge_index(cursor)
            # First as a trial, since a rewrite that stays in the log only makes that longer.
            if not _empty_log(cursor):
                return
            pages = _number(cursor, "PRAGMA page_count") - _number(cursor, "PRAGMA freelist_count")
            if pages * _number(cursor, "PRAGMA page_size") <= LARGEST_REWRITTEN:
                cursor.execute("VACUUM")
                if not _empty_log(cursor):
                    return
    Residue.objects.filter(pk__lte=newest.pk).delete()


def _merge_index(cursor: CursorWrapper) -> None:
    # Negative starts a merge of all segments, and positive carries it on.
    for pages in paced(chain([-PAGES_AT_ONCE], repeat(PAGES_AT_ONCE))):
        before = _number(cursor, "SELECT total_changes()")
        cursor.execute(_MERGE, [pages])
        if _number(cursor, "SELECT total_changes()") - before < 2:
            return


def _empty_log(cursor: CursorWrapper) -> bool:
    """Writers wait while this does, so it gives up on a long read, such as a backup."""
    usual = _number(cursor, "PRAGMA busy_timeout")
    cursor.execute(f"PRAGMA busy_timeout={WAIT_FOR_READERS_MS}")
    try:
        return not _number(cursor, "PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        cursor.execute(f"PRAGMA busy_timeout={usual}")


def _number(cursor: CursorWrapper, statement: str) -> int:
    cursor.execute(statement)
    return int(cursor.fetchall()[0][0])
