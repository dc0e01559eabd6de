import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection

from reviewqueue import audit
from reviewqueue.audit import triggers
from reviewqueue.audit.triggers import CONTENTS, EVENTS
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.transactions import write_transaction
from reviewqueue.models import AuditEvent, Content

REFUSED = [
    f"UPDATE {EVENTS} SET actor = 'admin'",
    f"DELETE FROM {EVENTS}",
    f"DELETE FROM {CONTENTS}",
    f"UPDATE {CONTENTS} SET text = '{{}}'",
    f"UPDATE {CONTENTS} SET text = ''",
    f"UPDATE {CONTENTS} SET text = '', salt = '', digest = ''",
    f"UPDATE {CONTENTS} SET text = '', salt = '', id = id + 1",
]
ALSO_REFUSED = {
    "sqlite": [f"REPLACE INTO {table} SELECT * FROM {table}" for table in (EVENTS, CONTENTS)],
    "postgresql": [
        f"TRUNCATE {EVENTS} CASCADE",
        f"TRUNCATE {CONTENTS} CASCADE",
        "TRUNCATE reviewqueue_inbox CASCADE",
        f"SET LOCAL session_replication_role = replica; DELETE FROM {EVENTS}",
    ],
}


def run(statement):
    with write_transaction(), connection.cursor() as cursor:
        cursor.execute(statement)


def test_the_database_allows_erasure_and_nothing_else_even_after_a_flush(transactional_db):
    call_command("flush", interactive=False)
    with write_transaction():
        audit.record("item.commented", OPERATOR, content=audit.keep({"comment": "Checked"}))

    for statement in REFUSED + ALSO_REFUSED[connection.vendor]:
        with pytest.raises(IntegrityError, match=r"cannot be changed|can only be erased"):
            run(statement)

    assert AuditEvent.objects.get().content.read() == {"comment": "Checked"}
    assert Content.objects.update(text="", salt="") == 1
    with pytest.raises(IntegrityError):
        Content.objects.update(text="{}", salt="0" * 32)


def test_migrating_brings_back_what_a_change_to_the_table_lost(transactional_db):
    if connection.vendor == "sqlite":
        with connection.schema_editor() as editor:
            editor._remake_table(AuditEvent)
    else:
        run(f"ALTER TABLE {EVENTS} DISABLE TRIGGER USER")
    assert [each.table for each in triggers.missing()] == [EVENTS] * 3

    call_command("migrate", verbosity=0, skip_checks=True)

    assert not triggers.missing()
