"""Sets Django up and brings the database's tables up to date."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from reviewqueue.errors import Conflict


def prepare() -> None:
    os.umask(0o077)  # The database holds payloads and sessions.
    os.environ["DJANGO_SETTINGS_MODULE"] = "inbox.settings"
    django.setup()
    with _one_process_at_a_time():
        executor = MigrationExecutor(connection)
        loader = executor.loader
        ours = {app for app, _ in loader.disk_migrations}
        if any(
            key[0] in ours and key not in loader.disk_migrations
            for key in loader.applied_migrations
        ):
            raise Conflict("This data was written by a newer Review Inbox. Upgrade this one.")
        if executor.migration_plan(loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
    connection.close()


@contextmanager
def _one_process_at_a_time() -> Iterator[None]:
    if connection.vendor == "postgresql":
        # Not from the pool, whose connections give up on a lock after a few seconds.
        parameters = connection.get_connection_params()
        parameters.pop("options", None)
        with connection.wrap_database_errors, psycopg.connect(**parameters, autocommit=True) as own:
            own.execute("SELECT pg_advisory_lock(hashtext('review_inbox_migrations'))")
            yield
    else:
        with (settings.DATA_DIR / "migrations.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
