"""A restored copy sends nothing by itself that the original could have dealt with."""

import os
import re
import subprocess
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.db import connection

from inbox.accounts import tokens
from inbox.backup import post_restore, saving
from reviewqueue.core.access import OPERATOR
from reviewqueue.delivery import recovery
from reviewqueue.inboxes import actions
from reviewqueue.items import backlog
from reviewqueue.models import Decision, Item
from reviewqueue.policies import updating
from reviewqueue.sources.base import Uncertain
from reviewqueue.sources.langgraph.source import LangGraphSource
from tests.operations.installation import ROOT
from tests.rig.cast import human_interrupt
from tests.rig.policies import add_policy, wait

YES = {"choice": "submit", "value": "pay"}


@pytest.fixture(params=["backup", "pg_dump"])
def way(request, transactional_db, fresh, tmp_path):
    if request.param == "backup":
        file = tmp_path / "backup.zip"
        return SimpleNamespace(
            save=lambda: saving.save(file), restore=lambda: fresh.run("restore", file)
        )
    if connection.vendor != "postgresql":
        pytest.skip("It runs when the tests' database is PostgreSQL.")
    programs = request.getfixturevalue("cluster").programs
    restored = request.getfixturevalue("empty_postgres")
    original = settings.DATABASES["default"]
    original = "postgresql://{USER}:{PASSWORD}@{HOST}:{PORT}/{NAME}".format(**original)
    fresh.set(ENCRYPTION_KEY=settings.ENCRYPTION_KEY, DATABASE_URL=restored)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/how-to/backup.md").read_text(), re.S)

    def as_documented(program, url):
        [block] = [each for each in blocks if f"{program} --" in each]
        script = f'review-inbox() {{ "{fresh.command[0]}" -m inbox "$@"; }}\n{block}'
        changes = {"PATH": f"{programs}:{os.defpath}", "REVIEW_INBOX_DATABASE_URL": url}
        options = {"env": fresh.environment | changes, "cwd": tmp_path, "text": True}
        return subprocess.check_output(["bash", "-ec", script], **options)

    return SimpleNamespace(
        save=lambda: as_documented("pg_dump", original),
        restore=lambda: as_documented("pg_restore", restored),
    )


def test_only_a_person_sends_what_was_waiting_in_the_backup(way, open_desk, fresh, monkeypatch):
    # This graph asks the same again after each answer, so a second send would be acted on.
    desk = open_desk("loop", api_key="a-key-to-decrypt")
    threads = desk.agent.pause_many([{"payload": {"amount": 5}}] * 4)
    desk.sync()
    sent, taken_back, lost, open_then = map(desk.item, threads)
    token = tokens.create_token(OPERATOR, desk.cast.admin.user)
    for item in (sent, taken_back, lost):
        desk.decide(item, YES)

    way.save()

    recovery.take_back(OPERATOR, taken_back.pk, taken_back.deliveries.get().pk)
    with monkeypatch.context() as patch:
        resume = LangGraphSource.resume

        def lose_one(source, snapshot, *rest):
            if snapshot.key == lost.thread.key:
                raise Uncertain("The request was lost.")
            return resume(source, snapshot, *rest)

        patch.setattr(LangGraphSource, "resume", lose_one)
        desk.decide(open_then, YES)
        desk.visit()
    for thread in threads:
        desk.agent.wait(thread)
    desk.visit()
    desk.sync()
    assert [desk.agent.answers(thread) for thread in threads] == [["pay"], [], [], ["pay"]]

    assert "Needs attention: 3" in way.restore()
    with fresh.serve(token=token) as copy:
        copy.item(sent.pk, "delivered")
        copy.item(open_then.pk, "superseded")
        asked_since = copy.open_item(sent.thread.key)
        assert asked_since["id"] > Item.objects.latest("pk").pk
        held = copy.item(lost.pk, "unknown")
        assert "restored" in held["note"]
        assert [len(desk.agent.runs(thread)) for thread in threads] == [2, 1, 1, 2]

        remedy = {"remedy": "send_again", "delivery": held["delivery"]["id"]}
        copy.api(f"/items/{lost.pk}/remedy", remedy)
        copy.item(lost.pk, "delivered")
        copy.item(taken_back.pk, "unknown")
        assert "backup.restored" in copy.http.get("/api/v1/audit?limit=200").text
    assert [desk.agent.answers(thread) for thread in threads] == [["pay"], [], ["pay"], ["pay"]]


@pytest.mark.parametrize("is_applied", [True, False])
def test_no_policy_answers_a_pushed_question_that_the_original_may_have_answered(
    inbox, make_item, monkeypatch, is_applied
):
    if not is_applied:  # The backup was made before a worker had reached the items.
        monkeypatch.setattr(backlog, "begin", lambda *_: None)
    pushed = actions.add(OPERATOR, "pushed", actions.Settings(), kind="push")
    approve = {"verdict": "approve"}
    for each in (inbox, pushed):
        for action in ("pay", "tip"):
            make_item(human_interrupt(action), inbox=each)
        add_policy(each, "Late", actions=["pay"], deadline={"after": "1h", "default": approve})
        add_policy(each, "Small", actions=["tip"], automatic=approve)

    post_restore.make_safe(None)
    updating.catch_up()
    wait(hours=2)

    assert [each.inbox for each in Decision.objects.all()] == [inbox, inbox]
