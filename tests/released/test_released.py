import json
import shutil
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db import DEFAULT_DB_ALIAS
from django.db.migrations.autodetector import MigrationAutodetector
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState
from django.db.models import F
from django.test import Client

from inbox.accounts.models import User
from inbox.backup import tables
from inbox.startup import schema
from reviewqueue.core import secrets
from reviewqueue.core.access import OPERATOR
from reviewqueue.insights.report.document import Report
from reviewqueue.models import Change, Decision, Inbox
from reviewqueue.policies import updating
from tests.operations.installation import Installation
from tests.released import API_KEY, PASSWORD

FOLDERS = sorted(each.parent for each in Path(__file__).parent.glob("*/said.json"))
# These tell of the clock or of a running worker, and not of what is stored.
PASSING = {"problem"}


def lost(then, now, path=""):
    """Whatever was said then and is not said now. Later versions may say more."""
    if isinstance(then, dict) and isinstance(now, dict):
        kept = then.keys() - PASSING
        return [
            each for key in kept for each in lost(then[key], now.get(key, ...), f"{path}/{key}")
        ]
    if isinstance(then, list) and isinstance(now, list) and len(then) <= len(now):
        return [each for n, old in enumerate(then) for each in lost(old, now[n], f"{path}/{n}")]
    return [] if then == now else [path]


def test_there_is_a_release_to_hold_to_and_a_loss_would_be_seen():
    assert FOLDERS
    assert lost({"a": [1, {"b": None}]}, {"a": [1, {}], "c": 2}) == ["/a/1/b"]


def test_every_change_to_a_model_has_its_migration():
    loader = MigrationLoader(None)
    changes = MigrationAutodetector(loader.project_state(), ProjectState.from_apps(apps))

    assert changes.changes(loader.graph) == {}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda each: each.name)
def test_its_data_folder_opens_whole(folder, tmp_path, settings, django_db_blocker):
    said, copy = json.loads((folder / "said.json").read_text()), Installation(tmp_path / "copy")
    shutil.copytree(folder / "data", copy.data)
    settings.ENCRYPTION_KEY = (copy.data / "encryption.key").read_text().strip()
    api = Client(headers={"Authorization": f"Bearer {said['token']}"})

    with (
        django_db_blocker.unblock(),
        tables.sqlite_as(DEFAULT_DB_ALIAS, copy.data / "inbox.sqlite3"),
    ):
        schema.migrate()
        assert Change.objects.filter(kind=Change.Kind.POLICIES).exists() == (folder.name != "0.1")
        now = {call: api.get(f"/api/v1{call}").json() for call in said["calls"]}
        assert lost(said["calls"], now) == []
        assert secrets.target_of(Inbox.objects.get(slug="payments")).api_key == API_KEY
        assert secrets.secrets_of(Inbox.objects.get(slug="freight"))[0].startswith("whsec_")
        director = User.objects.get(username="reviewer-2")
        assert PBKDF2PasswordHasher().verify(PASSWORD, director.password)
        browser = Client()
        browser.force_login(director, "inbox.accounts.sessions.Backend")
        items = [each for each in now["/items?limit=200"]["items"] if each["inbox"] == "payments"]
        pages = [f"/items/{each['id']}/" for each in items]
        pages += [f"/history/{d.pk}/" for d in Decision.objects.filter(inbox__slug="payments")]
        pages += [f"/items/{each['id']}/story/" for each in items]
        assert {browser.get(page).status_code for page in pages} == {200}
        assert "(3) " in browser.get("/?inbox=payments&q=invoice").text

        stories = [api.get(f"/api/v1/items/{each['id']}/story").json()["steps"] for each in items]
        made = [step for steps in stories for step in steps if step["kind"] == "decision.made"]
        by_people = [step for step in made if not step["actor"].startswith("(policy")]
        unrecorded = [step for step in by_people if "was not recorded then" in step["text"]]
        assert unrecorded == (by_people if folder.name == "0.1" else [])
        assert all(s["shown"] is s["choices"] is s["verdict"] is None for s in unrecorded)
        assert {step["counted"] for step in by_people} == {True, False}
        assert not Decision.objects.exclude(item_verdict=F("verdict"))
        assert not Decision.objects.counted().filter(parts=None)
        at_the_end = "".join(Report(OPERATOR).chunks()).partition("At the end")[2]
        assert "reviewer-2" in at_the_end.partition("</table>")[0]
        assert "can no longer be read" not in at_the_end

        updating.catch_up()
        assert not Change.objects.exists()
        later = {call: api.get(f"/api/v1{call}").json() for call in said["calls"]}
        assert lost(said["calls"], later) == []
        headlines = {each["headline"] for each in later["/items?limit=200"]["items"]}
        assert {"pay: amount 5 · to ⟦email·1⟧", "wire: amount 8500", "Erased"} <= headlines

        examples = api.get("/api/v1/examples?inbox=payments").json()["items"]
        assert {(each["verdict"], each["args"] == each["final_args"]) for each in examples} == {
            ("accepted", True)
        }

        [halfway] = [each for each in items if each.get("approvals")]
        form = {"version": halfway["version"], "send": "0"}
        browser.post(f"/items/{halfway['id']}/answer/", form)
        [answer] = api.get(f"/api/v1/items/{halfway['id']}").json()["resume"]
        assert answer["args"]["args"] == {"amount": 8500}

    copy.run("audit", "verify", "--checkpoint", said["checkpoint"])


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda each: each.name)
def test_its_backup_restores_and_its_export_verifies(folder, tmp_path):
    checkpoint = json.loads((folder / "said.json").read_text())["checkpoint"]
    fresh = Installation(tmp_path / "fresh")

    fresh.run("restore", folder / "backup.zip")

    assert "unbroken" in fresh.run("audit", "verify", "--checkpoint", checkpoint)
    edited = next(
        each["item"]
        for each in map(json.loads, (folder / "export.jsonl").read_text().splitlines())
        if each["facts"].get("verdict") == "edited"
    )
    assert "8500" in fresh.run("audit", "story", edited, folder / "export.jsonl")
    assert "unbroken" in fresh.run(
        "audit", "verify", folder / "export.jsonl", "--checkpoint", checkpoint
    )
