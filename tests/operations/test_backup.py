import json
import sqlite3
import threading
import uuid
import zipfile
from contextlib import closing

import psycopg
import pytest
from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import AutoField
from django.utils import timezone

from inbox.accounts import tokens
from inbox.accounts.models import User
from inbox.backup import archive, restoring, saving, tables
from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions.decide import decide
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.models import Absence, AuditEvent, AuditHead, Item, StartedRun, Tally
from reviewqueue.proof.entries import link
from reviewqueue.questions.model import Answer
from reviewqueue.queue.listing import Selection
from tests.operations.installation import Installation
from tests.rig.cast import human_interrupt
from tests.rig.desk import eventually

KEY = "0123456789abcdef" * 2
KEY_CHECK = "d0cc87c62f7b71800215dbc6e1ba4df3aeb11da9a7d6ddd24b2465623438ab36"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def no_database(django_db_blocker):
    """For a test that opens only files of its own, and so need not run again on PostgreSQL."""
    with django_db_blocker.unblock():
        yield


@pytest.fixture
def backup(transactional_db, make_item, cast, file):
    make_item()
    saving.save(file)
    return file


def chain_is_whole():
    previous = ""
    for event in AuditEvent.objects.order_by("sequence"):
        assert event.hash == link(previous, event.body)
        previous = event.hash
    return previous == AuditHead.objects.get().hash


def rows_and_last_ids():
    return {
        model._meta.label: (
            list(model._base_manager.order_by("pk").values_list()),
            isinstance(model._meta.pk, AutoField) and tables.last_id(model),
        )
        for model in apps.get_models(include_auto_created=True)
    }


def fill_empty_tables():
    """Whatever they are, so that a new table is covered without anyone remembering it."""
    samples = {"DateTimeField": timezone.now(), "DateField": timezone.now().date()}
    samples["UUIDField"] = uuid.uuid4()

    def a_row_of(model):
        if row := model._base_manager.first():
            return row
        values = {"status": "finished"} if model is StartedRun else {}
        for field in model._meta.concrete_fields:
            if field.is_relation and not (model is Absence and field.null):  # Not one's own cover.
                values[field.name] = a_row_of(field.related_model)
            elif not (field.has_default() or field.null or isinstance(field, AutoField)):
                values[field.name] = samples.get(field.get_internal_type(), "1")
        return model._base_manager.create(**values)

    for each in apps.get_models(include_auto_created=True):
        a_row_of(each)


def rewrite(file, **members):
    with zipfile.ZipFile(file) as old:
        contents = {name: old.read(name) for name in old.namelist()} | members
    with zipfile.ZipFile(file, "w") as new:
        for name, data in contents.items():
            new.writestr(name, data)


def test_a_running_server_is_backed_up_and_replaced_only_once_stopped(installed, file, no_database):
    with installed.serve(token=installed.token) as server:
        done, added = threading.Event(), []

        def keep_writing():
            while not done.wait(0.05):
                slug = f"inbox-{len(added)}"
                url = str(server.http.base_url)
                added.append(server.api("/inboxes", {"slug": slug, "url": url, "graph": slug}))
                server.http.patch(f"/api/v1/inboxes/{slug}", json={"paused": True})

        writer = threading.Thread(target=keep_writing)
        writer.start()
        try:
            eventually(lambda: added, "the first write")
            assert "encryption key" in installed.run("backup", file)
        finally:
            done.set()
            writer.join()
        server.api("/inboxes", {"slug": "later", "url": str(server.http.base_url)})
        assert "Another process" in installed.refusal("restore", file, "--replace")
    assert file.stat().st_mode & 0o777 == 0o600
    assert "--replace" in installed.refusal("restore", file)
    with closing(sqlite3.connect(installed.data / "inbox.sqlite3")) as another_program:
        another_program.execute("SELECT 1 FROM django_migrations").fetchall()
        assert "Another process" in installed.refusal("restore", file, "--replace")

    installed.run("restore", file, "--replace")

    [kept] = installed.data.glob("replaced-*")
    for folder, has_later in ((kept, True), (installed.data, False)):
        with tables.sqlite_as(DEFAULT_DB_ALIAS, folder / "inbox.sqlite3"):
            inboxes = apps.get_model("reviewqueue.Inbox").objects
            assert inboxes.filter(slug="later").exists() == has_later
            assert inboxes.count() == AuditEvent.objects.filter(kind="inbox.added").count() > 0
            assert chain_is_whole()


def test_a_damaged_database_can_be_replaced_and_the_backups_key_comes_with_it(
    backup, installed, settings
):
    old_key = (installed.data / "encryption.key").read_text()
    (installed.data / "inbox.sqlite3").write_bytes(b"damaged" * 1000)
    installed.run("restore", backup, "--replace")
    [kept] = installed.data.glob("replaced-*")
    assert (kept / "inbox.sqlite3").read_bytes() == b"damaged" * 1000
    assert (kept / "encryption.key").read_text() == old_key
    assert (installed.data / "encryption.key").read_text().strip() == settings.ENCRYPTION_KEY


def test_a_move_to_postgresql_and_back_keeps_every_row_and_id(
    transactional_db, make_item, cast, file, tmp_path, empty_postgres
):
    odd = {"amount": 10**30, "rate": 1e22, "note": "nul \0, lone \ud800, tab \t, \\N, é"}
    for _ in range(tables.ROWS_AT_ONCE + 1):
        item = make_item(human_interrupt(args=odd))
    decide(cast.reviewer.actor, item.pk, [Answer("ignore")], None)
    tokens.create_token(OPERATOR, cast.admin.user)
    cast.admin.user.tokens.all().delete()
    item.deliveries.update(state="sending")
    fill_empty_tables()
    before = rows_and_last_ids()
    assert all(rows for rows, _ in before.values())
    saving.save(file)
    moved = Installation(tmp_path / "moved", DATABASE_URL=empty_postgres)

    moved.run("restore", file)

    with psycopg.connect(empty_postgres):
        assert "Another process" in moved.refusal("restore", file, "--replace")
    moved.run("restore", file, "--replace")  # Which keeps what it finds, as a backup.
    [kept] = moved.data.glob("replaced-*/backup.zip")
    archive.unpack(kept, tmp_path / "back.sqlite3")
    with tables.sqlite_as(DEFAULT_DB_ALIAS, tmp_path / "back.sqlite3"):
        after = rows_and_last_ids()
        assert chain_is_whole()
        assert Selection((item.inbox_id,), words=item.thread.key).page(9).ids == (item.pk,)
        assert sum(Tally.objects.values_list("change", flat=True)) == Item.objects.count()
    *events, restored = after["reviewqueue.AuditEvent"][0]
    assert events == before["reviewqueue.AuditEvent"][0]
    assert "backup.restored" in restored
    assert after["reviewqueue.Item"][0] == before["reviewqueue.Item"][0]
    assert {name for name in before if before[name] != after[name]} == {
        "sessions.Session",
        *(f"reviewqueue.{name}" for name in ("AuditEvent", "AuditHead", "Item", "Sync", "Tally")),
        # These are dropped.
        *(f"reviewqueue.{name}" for name in ("Heartbeat", "Message", "Notice", "SlackPost")),
    }


def test_format_1_from_before_any_later_migration_restores(no_database, fresh, file, tmp_path):
    old = tmp_path / "old.sqlite3"
    with tables.sqlite_as(DEFAULT_DB_ALIAS, old):
        state = MigrationExecutor(connection).migrate([("reviewqueue", "0001_initial")])
        state.apps.get_model("accounts.User").objects.create(username="auditor", role="auditor")
    with zipfile.ZipFile(file, "w") as written:
        described = {"format": 1, "made_at": "2026-01-02T03:04:05+00:00", "key_check": KEY_CHECK}
        written.writestr("backup.json", json.dumps(described))
        written.writestr("encryption.key", KEY)
        written.write(old, "inbox.sqlite3")
    assert "2026-01-02 03:04:05" in fresh.run("restore", file)
    with tables.sqlite_as(DEFAULT_DB_ALIAS, fresh.data / "inbox.sqlite3"):
        assert User.objects.get().username == "auditor"
        assert rows_and_last_ids()["sessions.Session"][0] == []


def test_a_key_from_the_environment_stays_out_and_is_needed_again(
    transactional_db, cast, file, fresh, monkeypatch, settings
):
    monkeypatch.setenv("REVIEW_INBOX_ENCRYPTION_KEY", KEY)
    settings.ENCRYPTION_KEY = KEY
    saving.save(file)
    with pytest.raises(Conflict, match="already exists"):
        saving.save(file)
    with zipfile.ZipFile(file) as written:
        assert not any(KEY.encode() in written.read(name) for name in written.namelist())
    settings.ENCRYPTION_KEY = KEY[::-1]
    with pytest.raises(Conflict, match="Set REVIEW_INBOX_ENCRYPTION_KEY"):
        restoring.restore(file, replace=True, without_key=False)
    assert "Restored" in fresh.run("restore", file, "--without-key")


def test_a_bad_archive_is_refused_before_anything_is_touched(backup):
    good, before = backup.read_bytes(), rows_and_last_ids()
    middle = len(good) // 2
    with zipfile.ZipFile(backup) as written:
        database = written.read("inbox.sqlite3")
    damages = [
        lambda: backup.write_bytes(b""),
        lambda: backup.write_bytes(good[:middle]),
        lambda: backup.write_bytes(good[:middle] + bytes(64) + good[middle + 64 :]),
        lambda: rewrite(backup, **{"inbox.sqlite3": b""}),
        lambda: rewrite(backup, **{"inbox.sqlite3": database[:-8192]}),
        lambda: rewrite(backup, **{"backup.json": "[]"}),
        lambda: rewrite(backup, **{"encryption.key": KEY}),
    ]
    for damage in damages:
        backup.write_bytes(good)
        damage()
        with pytest.raises(Invalid, match="is damaged"):
            restoring.restore(backup, replace=True, without_key=False)
    rewrite(backup, **{"backup.json": '{"format": 2}'})
    with pytest.raises(Conflict, match="newer Review Inbox"):
        restoring.restore(backup, replace=True, without_key=False)
    assert rows_and_last_ids() == before


def test_an_empty_database_is_taken_for_missing_settings(db, file):
    with pytest.raises(NotFound, match="REVIEW_INBOX_DATA_DIR"):
        saving.save(file)
