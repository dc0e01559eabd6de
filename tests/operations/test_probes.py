import re
from datetime import timedelta

import pytest
from django.db import DEFAULT_DB_ALIAS, connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from inbox.backup import tables
from reviewqueue.decisions.decide import decide
from reviewqueue.models import Heartbeat, Item, Sync
from reviewqueue.questions.model import Answer
from tests.operations.installation import ROOT
from tests.rig.cast import add_inbox

BEARER = {"Authorization": "Bearer scrape-token"}


@pytest.fixture
def scrape(client, settings):
    settings.METRICS_TOKEN = "scrape-token"

    def samples():
        families = text_string_to_metric_families(client.get("/metrics", headers=BEARER).text)
        return {
            (each.name.removeprefix("review_inbox_"), *each.labels.values()): each.value
            for family in families
            for each in family.samples
        }

    return samples


def test_readiness_follows_the_migrations(client, db):
    assert client.get("/readyz").status_code == 200
    recorder = MigrationRecorder(connection)
    recorder.record_unapplied("sessions", "0001_initial")
    behind = client.get("/readyz")
    assert (behind.status_code, "out of date" in behind.text) == (503, True)
    recorder.record_applied("reviewqueue", "9999_later")
    ahead = client.get("/readyz")
    assert (ahead.status_code, "newer" in ahead.text) == (503, True)


def test_without_a_database_it_is_alive_but_not_ready(client, db, scrape, tmp_path):
    (tmp_path / "damaged").write_bytes(b"damaged" * 1000)
    with tables.sqlite_as(DEFAULT_DB_ALIAS, tmp_path / "damaged"):
        assert client.get("/healthz").status_code == 200
        for path in ("/readyz", "/metrics"):
            reply = client.get(path, headers=BEARER)
            assert (reply.status_code, "not a database" in reply.text) == (503, True)


def test_metrics_are_off_without_a_token(client):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


@pytest.mark.parametrize(
    "header", ["", "Bearer", "Bearer scrape", "Bearer é", "Basic scrape-token"]
)
def test_metrics_need_their_own_token(client, scrape, header):
    assert client.get("/metrics", headers={"Authorization": header}).status_code == 401


def test_metrics_describe_each_inbox(scrape, make_item, inbox, cast):
    now = timezone.now()
    old, _, waiting, raced = (make_item() for _ in range(4))
    Item.objects.filter(pk=old.pk).update(asked_at=now - timedelta(days=1))
    for item in (waiting, raced):
        decide(cast.reviewer.actor, item.pk, [Answer("accept")], None)
    raced.deliveries.update(state="unknown", raced=True)
    waiting.deliveries.update(not_before=now - timedelta(days=2))
    add_inbox("quiet", "https://quiet.invalid")
    Sync.objects.filter(inbox=inbox).update(failure="Down.", synced_at=now - timedelta(days=3))
    Heartbeat.objects.create(worker="alive", seen_at=timezone.now() + timedelta(seconds=9))
    Heartbeat.objects.create(worker="dead", seen_at=now - timedelta(hours=1))

    found = scrape()

    counts = {
        ("items", "payments", "open"): 2,
        ("items", "payments", "decided"): 2,
        ("items", "quiet", "open"): 0,
        ("deliveries", "payments", "waiting"): 1,
        ("deliveries", "payments", "unknown"): 1,
        ("raced_deliveries", "payments"): 1,
        ("raced_deliveries", "quiet"): 0,
        ("sync_healthy", "payments"): 0,
        ("sync_healthy", "quiet"): 1,
        ("oldest_open_seconds", "quiet"): 0,
        ("workers",): 1,
    }
    assert {key: found[key] for key in counts} == counts
    ages = ("oldest_open_seconds", "oldest_waiting_seconds", "sync_age_seconds")
    assert [found[name, "payments"] // 86400 for name in ages] == [1, 2, 3]


def test_the_docs_list_exactly_the_metrics(scrape, inbox):
    docs = (ROOT / "docs/how-to/operations.md").read_text()
    assert set(re.findall(r"^\| `review_inbox_(\w+)`", docs, re.M)) == {key[0] for key in scrape()}
