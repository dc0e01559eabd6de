"""A run's webhook makes the inbox read that thread, and can do nothing more."""

import pytest
from django.urls import reverse

from reviewqueue.core import secrets
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.models import Hint, Inbox, Item
from reviewqueue.queue import health
from reviewqueue.web.views import hooks
from reviewqueue.worker import jobs
from tests.live.steps import TWO, answer, stage, statuses
from tests.rig.desk import eventually


def hook_path(inbox, secret=None):
    return reverse("hook", args=[inbox.pk, secret or secrets.unseal(inbox.sealed_hook_secret)])


def call(client, inbox, body):
    return client.post(hook_path(inbox), body, content_type="application/json").status_code


def test_a_real_run_s_webhook_brings_its_question_without_any_listing(live_server, open_desk):
    desk = open_desk("two_nodes")
    stage(desk, "threads", lambda real, **query: [])
    desk.sync()
    thread = desk.agent.pause(TWO, webhook=live_server.url + hook_path(desk.inbox))

    def read():
        for job in jobs.claim_syncs():
            job.run(desk.connections)
        return desk.items(thread) and not Hint.objects.exists()

    eventually(read, "the webhook")
    answer(desk, desk.item(thread), "yes")
    eventually(Hint.objects.exists, "the resumed run's webhook")
    assert desk.agent.runs(thread)[0]["kwargs"]["webhook"].endswith(hook_path(desk.inbox))


def test_a_body_cannot_add_change_or_double_a_question(client, open_desk, deployment):
    desk = open_desk("ask")
    thread = desk.pause({"payload": "Pay 5?"})
    foreign = deployment.assistant("ask").pause()
    spellings = [thread, thread.upper(), thread.replace("-", "")]
    for key in [*spellings, foreign, "search", "count", "..", "0" * 32]:
        forged = {"status": "success", "values": {"__interrupt__": [{"value": "Pay 9,000?"}]}}
        assert call(client, desk.inbox, {"thread_id": key, **forged}) == 202
    desk.sync()
    desk.sync()

    assert Item.objects.get().content.asked().payload == "Pay 5?"
    assert statuses(desk, thread) == ["open"]
    assert (Hint.objects.count(), health.troubles(list(Inbox.objects.all()))) == (0, {})


@pytest.mark.parametrize("secret", ["wrong", "é"])
def test_a_wrong_secret_finds_nothing(client, inbox, secret):
    reply = client.post(hook_path(inbox, secret), {"thread_id": "a"}, "application/json")
    assert (reply.status_code, Hint.objects.count()) == (404, 0)


def test_a_removed_inbox_has_no_webhook(client, inbox):
    actions.remove(OPERATOR, inbox)
    assert (call(client, inbox, {"thread_id": "a"}), Hint.objects.count()) == (404, 0)


@pytest.mark.parametrize(
    "body",
    [b"", b"\xff", b"[]", b'"thread_id"', b"[" * 9999, {"thread_id": 5}, {"thread_id": "a\0"}],
    ids=["empty", "not text", "list", "string", "deep", "number", "nul"],
)
def test_a_body_without_a_thread_id_is_refused(client, inbox, body):
    assert (call(client, inbox, body), Hint.objects.count()) == (422, 0)


def test_an_id_cannot_lead_to_another_route_of_the_deployment(client, inbox):
    assert (call(client, inbox, {"thread_id": "a/state"}), Hint.objects.count()) == (422, 0)


def test_a_flood_of_calls_leaves_a_bounded_list(client, inbox, monkeypatch):
    monkeypatch.setattr(hooks, "MOST_HINTS", 2)
    assert [call(client, inbox, {"thread_id": key}) for key in "aabc"] == [202] * 4
    assert sorted(Hint.objects.values_list("thread_key", flat=True)) == ["a", "b"]
