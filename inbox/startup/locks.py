"""Keeps processes that share a database from migrating or restoring it under one another."""

import fcntl
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import psycopg
from django.db import connection

from reviewqueue.db import is_postgresql
from reviewqueue.lib.errors import Conflict

IN_USE = (
    "Another process is using the database. Stop every review-inbox serve and worker, and any "
    "other client of it, then try again. Nothing was changed."
)
CLOSING_SECONDS = 1.0


@contextmanager
def starting() -> Iterator[None]:
    """One process at a time. From then on it counts as using the database, until it ends."""
    if is_postgresql():
        with _postgresql_turn():
            yield
    else:
        with _sqlite_turn():
            # Never closed: an idle server has no connection open by which to know of it.
            fcntl.flock(_lock_file("in-use"), fcntl.LOCK_SH)
            yield


@contextmanager
def alone() -> Iterator[None]:
    """Refuses while another process uses the database. One that starts meanwhile waits."""
    if is_postgresql():
        with _postgresql_turn() as own:
            _refuse_other_sessions(own)
            yield
    else:
        with _sqlite_turn():
            _refuse_other_openers()
            yield


@contextmanager
def _postgresql_turn() -> Iterator[psycopg.Connection[Any]]:
    # Not from the pool, whose connections give up on a lock after a few seconds.
    parameters = connection.get_connection_params()
    parameters.pop("options", None)
    with connection.wrap_database_errors, psycopg.connect(**parameters, autocommit=True) as own:
        own.execute("SELECT pg_advisory_lock(hashtext('review_inbox_migrations'))")
        yield own


def _refuse_other_sessions(own: psycopg.Connection[Any]) -> None:
    others = (
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
        "AND usesysid IS NOT NULL AND pid <> pg_backend_pid() "
        # A pooler keeps a session open after its client has left, and resets it with this.
        "AND query <> 'DISCARD ALL'"
    )
    deadline = time.monotonic() + CLOSING_SECONDS  # A session outlives its client for a moment.
    while own.execute(others).fetchone():
        if time.monotonic() > deadline:
            raise Conflict(IN_USE)
        time.sleep(0.1)


@contextmanager
def _sqlite_turn() -> Iterator[None]:
    with os.fdopen(_lock_file("starting")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _refuse_other_openers() -> None:
    with os.fdopen(_lock_file("in-use")) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Conflict(IN_USE) from None
    path = connection.settings_dict["NAME"]
    if not os.path.exists(path):
        return
    # Other programs take no lock of ours, but SQLite knows of them.
    with closing(sqlite3.connect(path, timeout=CLOSING_SECONDS)) as probe:
        try:
            probe.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
        except sqlite3.DatabaseError as error:
            # Any other error means a damaged file, which is what a restore is for.
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise Conflict(IN_USE) from None


def _lock_file(purpose: str) -> int:
    path = f"{connection.settings_dict['NAME']}.{purpose}.lock"
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise Conflict(
            f"{path} cannot be written: {error.strerror}. Check REVIEW_INBOX_DATA_DIR and "
            "REVIEW_INBOX_DATABASE_URL, and run this as the user who owns the data."
        ) from None
