"""Whether the database's tables are the ones that this version expects."""

from enum import Enum

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from reviewqueue.lib.errors import Conflict


class Tables(Enum):
    CURRENT = "The database's tables are up to date."
    BEHIND = "The database's tables are out of date. Start review-inbox serve to migrate them."
    AHEAD = "This data was written by a newer Review Inbox. Upgrade this one."


def compare() -> Tables:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    known = set(loader.disk_migrations)
    known.update(old for each in loader.disk_migrations.values() for old in each.replaces)
    if any(key[0] in loader.migrated_apps for key in loader.applied_migrations.keys() - known):
        return Tables.AHEAD
    return Tables.BEHIND if executor.migration_plan(loader.graph.leaf_nodes()) else Tables.CURRENT


def migrate() -> None:
    tables = compare()
    if tables is Tables.AHEAD:
        raise Conflict(tables.value)
    if tables is Tables.BEHIND:
        call_command("migrate", verbosity=0, skip_checks=True)
