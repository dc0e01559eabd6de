"""Someone with the database's own password changes the record."""

from contextlib import contextmanager

from django.db import connection, transaction

from inbox.backup.drop_triggers import triggers_lifted
from inbox.cli import startup
from reviewqueue import audit
from reviewqueue.audit import triggers, verifying
from reviewqueue.audit.triggers import CONTENTS, EVENTS
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.transactions import write_transaction
from reviewqueue.models import AuditEvent, AuditHead, DecidedPart, Decision
from reviewqueue.privacy import erasure
from reviewqueue.proof.entries import link

DECISIONS, PARTS = Decision._meta.db_table, DecidedPart._meta.db_table


@contextmanager
def tampered(*statements):
    with transaction.atomic():
        connection.check_constraints()  # PostgreSQL alters no table while checks are pending.
        with triggers_lifted("default"), connection.cursor() as cursor:
            for statement in statements:
                statement(cursor) if callable(statement) else cursor.execute(statement)
            connection.check_constraints()
        yield
        transaction.set_rollback(True)


def rehash(first, last):
    def run(cursor):
        previous = AuditEvent.objects.get(pk=first - 1).hash
        for event in AuditEvent.objects.filter(pk__range=(first, last)).order_by("pk"):
            previous = link(previous, event.body)
            cursor.execute(f"UPDATE {EVENTS} SET hash = '{previous}' WHERE sequence = {event.pk}")

    return run


def move_head(cursor):
    last = verifying.checkpoint()
    AuditHead.objects.update(sequence=last.sequence, hash=last.hash)


def decide_with_a_comments_contents(cursor):
    forged = Decision.objects.get()
    forged.pk, forged.content_id = None, AuditEvent.objects.latest("pk").content_id
    forged.save()


def change(sequence, assignment):
    return f"UPDATE {EVENTS} SET {assignment} WHERE sequence = {sequence}"


REWORD = "body = replace(body, '(command line)', 'admin'), actor = 'admin'"


def test_the_first_event_that_is_changed_missing_or_reordered_is_named(cli, record):
    made, last = record.made, record.last
    its_content = f"WHERE id = {AuditEvent.objects.get(pk=made).content_id}"
    swap = [change(3, "sequence = 99"), change(6, "sequence = 3"), change(99, "sequence = 6")]
    cases = [
        ("Event 3 does not match its hash", change(3, REWORD), change(5, REWORD)),
        ("Event 3 does not match its hash", change(3, "body = 'nonsense'")),
        ("or event 3 has been replaced", change(3, REWORD), rehash(3, 3)),
        (f"Event {last} has been replaced", change(3, REWORD), rehash(3, last)),
        ("Event 1 is missing", f"DELETE FROM {EVENTS} WHERE sequence = 1"),
        ("Event 5 is missing", f"DELETE FROM {EVENTS} WHERE sequence IN (5, 7)"),
        ("Event 3 is out of order", *swap),
        (f"Event {last - 1} is missing", f"DELETE FROM {EVENTS} WHERE sequence >= {last - 1}"),
        ("Event 1 is missing", f"DELETE FROM {EVENTS}"),
        ("Event 4 has been changed: its actor", change(4, "actor = 'admin'")),
        ("Event 4 has been changed: its kind", change(4, "kind = 'user.reset'")),
        ("Event 4 has been changed: its at", change(4, "at = '2020-01-01 00:00:00'")),
        (f"Event {made} has been changed: its inbox", change(made, "inbox_id = NULL")),
        (f"Event {made} has been changed: its item", change(made, "item_id = NULL")),
        (f"Event {last} has been changed: its content", change(last, "content_id = NULL")),
        (
            f"Event {made} has been changed: its contents",
            f"UPDATE {CONTENTS} SET text = replace(text, '\"amount\":6', '\"amount\":7')",
        ),
        (f"Event {made} has lost", f"UPDATE {CONTENTS} SET text = '', salt = '' {its_content}"),
        (f"Event {made} records decision", f"UPDATE {DECISIONS} SET actor = 'admin'"),
        ("whose verdict has been changed", f"UPDATE {DECISIONS} SET verdict = 'refused'"),
        ("whose reason has been changed", f"UPDATE {DECISIONS} SET reason_label = 'Typo'"),
        ("whose parts have been changed", f"UPDATE {PARTS} SET item_verdict = 'accepted'"),
        ("whose parts have been changed", f"UPDATE {PARTS} SET action = 'another'"),
        ("whose parts have been changed", f"DELETE FROM {PARTS}"),
        ("has no event", f"DELETE FROM {EVENTS} WHERE sequence >= {made}", move_head),
        ("has no event", decide_with_a_comments_contents),
    ]
    if connection.vendor == "sqlite":  # Whose text functions stop at a NUL.
        padded = f"UPDATE {CONTENTS} SET text = text || char(0) || 'more' WHERE length(text) < 100"
        cases.append(("do not match their digest", padded))
    assert f"unbroken, from event 1 to event {last}." in cli.run("audit", "verify")

    for expected, *statements in cases:
        with tampered(*statements):
            assert expected in cli.refusal("audit", "verify"), statements


def test_only_a_checkpoint_catches_a_careful_truncation_or_rewrite(cli, record):
    kept = cli.run("audit", "checkpoint").strip()
    earlier = f"2:{AuditEvent.objects.get(pk=2).hash}"
    checked = ("audit", "verify", "--checkpoint", kept, "--checkpoint", earlier)

    with tampered(f"DELETE FROM {EVENTS} WHERE sequence = {record.last}", move_head):
        assert "Without --checkpoint" in cli.run("audit", "verify")
        assert f"Event {record.last} is missing" in cli.refusal(*checked)
        with write_transaction():
            audit.record("item.closed", OPERATOR)
        assert f"Event {record.last} does not match its checkpoint" in cli.refusal(*checked)
    with tampered(change(3, REWORD), rehash(3, record.last), move_head):
        cli.run("audit", "verify")
        assert f"rewritten between events 3 and {record.last}" in cli.refusal(*checked)

    with write_transaction():
        audit.record("item.closed", OPERATOR)
    assert f"nothing up to event {record.last} was removed" in cli.run(*checked)
    assert "not a checkpoint" in cli.refusal("audit", "verify", "--checkpoint", kept[:-1])


def test_an_erasure_is_accounted_for_even_while_the_check_runs(cli, record):
    def erase(reached):
        if reached == 4:
            erasure.erase(OPERATOR, record.item.pk)

    found = verifying.verify(reached=erase)

    assert (found.erased, found.last) == (3, record.last + 1)
    export = cli.run("audit", "export")
    assert "ops@example.com" not in export
    assert "each by a later event: 3" in cli.run("audit", "verify", "-", stdin=export.encode())


def test_a_missing_trigger_fails_the_check_and_its_return_is_recorded(cli, db):
    assert "no events" in cli.refusal("audit", "verify")
    with write_transaction():
        audit.record("item.closed", OPERATOR)
    connection.check_constraints()
    table = "" if connection.vendor == "sqlite" else f" ON {EVENTS}"
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TRIGGER audit_event_delete{table}")

    assert "missing or switched off (audit_event_delete)" in cli.refusal("audit", "verify")

    startup.restore_triggers()
    assert not triggers.missing()
    event = AuditEvent.objects.get(kind="audit.triggers_restored")
    assert event.facts() == {"triggers": ["audit_event_delete"]}
