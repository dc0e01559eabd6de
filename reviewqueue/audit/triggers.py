"""The database's own refusal to change the record.

They are in no migration, because SQLite drops a table's triggers whenever a migration remakes it.
They are installed after every migration instead.
"""

from dataclasses import dataclass

from django.db import DEFAULT_DB_ALIAS, connections, transaction

from reviewqueue.models import AuditEvent, Content

EVENTS, CONTENTS = AuditEvent._meta.db_table, Content._meta.db_table
_REFUSALS = {
    EVENTS: "An audit event cannot be changed or deleted.",
    CONTENTS: "Audit contents can only be erased, by blanking their text and salt.",
}
_NOT_ERASURE = "new.text <> '' OR new.salt <> '' OR new.digest <> old.digest OR new.id <> old.id"
_REFUSE = "BEGIN RAISE integrity_constraint_violation USING MESSAGE = TG_ARGV[0]; END"


@dataclass(frozen=True)
class Trigger:
    name: str
    table: str
    before: str
    when: str = "true"

    def definition(self, vendor: str) -> str:
        start = f"CREATE TRIGGER {self.name} BEFORE {self.before} ON {self.table}"
        refusal = f"'{_REFUSALS[self.table]}'"
        if vendor == "sqlite":
            return f"{start} WHEN {self.when} BEGIN SELECT RAISE(ABORT, {refusal}); END"
        each = "STATEMENT" if self.before == "TRUNCATE" else f"ROW WHEN ({self.when})"
        return f"{start} FOR EACH {each} EXECUTE FUNCTION audit_refuse({refusal})"


_EVERYWHERE = (
    Trigger("audit_event_update", EVENTS, "UPDATE"),
    Trigger("audit_event_delete", EVENTS, "DELETE"),
    Trigger("audit_content_update", CONTENTS, "UPDATE", _NOT_ERASURE),
    Trigger("audit_content_delete", CONTENTS, "DELETE"),
)
TRIGGERS = {
    # INSERT OR REPLACE deletes a row without firing its delete trigger.
    "sqlite": (
        *_EVERYWHERE,
        Trigger(
            "audit_event_replace",
            EVENTS,
            "INSERT",
            f"EXISTS (SELECT 1 FROM {EVENTS} WHERE sequence = new.sequence OR rowid = new.rowid)",
        ),
        Trigger(
            "audit_content_replace",
            CONTENTS,
            "INSERT",
            f"EXISTS (SELECT 1 FROM {CONTENTS} WHERE id = new.id)",
        ),
    ),
    "postgresql": (
        *_EVERYWHERE,
        Trigger("audit_event_truncate", EVENTS, "TRUNCATE"),
        Trigger("audit_content_truncate", CONTENTS, "TRUNCATE"),
    ),
}


def missing(alias: str = DEFAULT_DB_ALIAS) -> list[Trigger]:
    """Also those that are switched off, or no longer refuse."""
    vendor = connections[alias].vendor
    with connections[alias].cursor() as cursor:
        if vendor == "sqlite":
            cursor.execute("SELECT sql FROM sqlite_master WHERE type = 'trigger'")
            found = {sql for (sql,) in cursor.fetchall()}
            return [each for each in TRIGGERS[vendor] if each.definition(vendor) not in found]
        cursor.execute(
            "SELECT tgname FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid WHERE prosrc = %s "
            "AND tgenabled IN ('A', 'O') AND tgrelid IN (to_regclass(%s), to_regclass(%s))",
            [_REFUSE, EVENTS, CONTENTS],
        )
        found = {name for (name,) in cursor.fetchall()}
        return [each for each in TRIGGERS[vendor] if each.name not in found]


def install(alias: str = DEFAULT_DB_ALIAS) -> list[str]:
    """Gives the names of those that were missing."""
    connection = connections[alias]
    if not (absent := missing(alias)) or EVENTS not in connection.introspection.table_names():
        return []
    with transaction.atomic(alias), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "CREATE OR REPLACE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql "
                f"AS $${_REFUSE}$$"
            )
        for each in absent:
            if connection.vendor == "sqlite":
                cursor.execute(f"DROP TRIGGER IF EXISTS {each.name}")
                cursor.execute(each.definition("sqlite"))
            else:
                cursor.execute(f"DROP TRIGGER IF EXISTS {each.name} ON {each.table}")
                cursor.execute(each.definition("postgresql"))
                # Or a session could skip it by calling itself a replica.
                cursor.execute(f"ALTER TABLE {each.table} ENABLE ALWAYS TRIGGER {each.name}")
    return [each.name for each in absent]
