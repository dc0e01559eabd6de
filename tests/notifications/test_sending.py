"""From a change in the database to what a webhook's receiver gets."""

import logging
import threading

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from standardwebhooks.webhooks import Webhook

from reviewqueue.core.access import OPERATOR
from reviewqueue.core.transactions import write_transaction
from reviewqueue.models import (
    AuditEvent,
    Channel,
    Group,
    Handling,
    Item,
    Message,
    Notice,
)
from reviewqueue.notifications import channels, grouping, sending
from reviewqueue.notifications.outbox import Occasion, note
from reviewqueue.policies import updating
from reviewqueue.privacy.settings import mask_everything
from reviewqueue.sources import addresses, transport
from reviewqueue.worker import jobs
from reviewqueue.worker.runner import JobRunner
from tests.notifications.conftest import SITE
from tests.rig.cast import human_interrupt
from tests.rig.desk import eventually

pytestmark = pytest.mark.django_db(transaction=True)


def told(receiver):
    return [
        [(item["id"], *item["occasions"]) for item in got.json["data"]["items"]]
        for got in receiver.got
    ]


def test_the_worker_tells_a_mailbox_and_a_webhook_of_a_graphs_question(
    open_desk, worker, receiver, mailbox, monkeypatch
):
    monkeypatch.setattr(grouping, "QUIET", (0, 0, 0))
    desk = open_desk("ask")
    hook = channels.Settings("Paging", f"{receiver.url}/hook/?team=finance")
    _, secret = channels.add(OPERATOR, desk.inbox, "webhook", hook)
    channels.add(OPERATOR, desk.inbox, "apprise", channels.Settings("Mail", mailbox.url))

    thread = desk.agent.pause({"payload": human_interrupt("refund")})
    eventually(lambda: Channel.objects.exclude(sent_at=None).count() == 2, "both messages")

    item, [got], [mail] = desk.item(thread), receiver.got, mailbox.mails
    link = f"{SITE}/items/{item.pk}/"
    body = Webhook(secret).verify(got.body, got.headers)
    assert (got.path, body["type"]) == ("/hook/?team=finance", "notification.items")
    words = {"title": item.title, "summary": item.summary, "assignee": None, "group": None}
    words["headline"] = "refund: amount 5"
    entry = {"id": item.pk, "occasions": ["new"], "status": "open", "url": link} | words
    assert body["data"] == {"inbox": desk.inbox.slug, "total": 1, "items": [entry]}
    assert item.title in mail.get_content()
    assert mail.get_content().rstrip().endswith(link)


def test_a_thousand_items_in_a_minute_are_one_message_that_leads_with_the_failure(
    clock, make_item, add_channel, receiver
):
    first = make_item()
    with CaptureQueriesContext(connection) as queries:
        note(Occasion.NEW, first)
    assert (len(queries), Notice.objects.count()) == (1, 0)
    add_channel(receiver.url)
    shared = {"inbox": first.inbox, "thread": first.thread, "recognised": True}
    items = Item.objects.bulk_create(Item(fingerprint=n, **shared) for n in range(1000))

    for start in range(0, 1000, 100):
        with write_transaction():
            for item in items[start : start + 100]:
                note(Occasion.NEW, item)
        clock.send_after(6)
    Item.objects.filter(pk=items[-1].pk).update(status="unknown")
    note(Occasion.FAILED, items[-1])
    clock.send_after(30)
    clock.send_after(30)

    [listed] = told(receiver)
    assert receiver.got[0].json["data"]["total"] == 1000
    assert listed == [(items[-1].pk, "failed"), *((item.pk, "new") for item in items[:99])]
    assert not Notice.objects.exists()


def test_a_channel_hears_only_what_it_asked_for_and_is_still_true(
    clock, cast, make_item, add_channel, receiver
):
    finance, gone = Group.objects.create(name="Finance"), Group.objects.create(name="Gone")
    add_channel(f"{receiver.url}/all", "All")
    add_channel(f"{receiver.url}/late", "Late", occasions=["overdue"])
    add_channel(f"{receiver.url}/group", "Group", only_for=finance)
    add_channel(f"{receiver.url}/person", "Person", only_for=cast.reviewer.user)
    add_channel(f"{receiver.url}/gone", "Gone", only_for=gone)
    removed = add_channel(f"{receiver.url}/removed", "Removed")
    gone.delete()
    ours, mine, decided, late = (make_item() for _ in range(4))
    Handling.objects.create(item=ours, group=finance)
    Handling.objects.create(item=mine, assignee=cast.reviewer.user)
    note(Occasion.ASSIGNED, mine)
    note(Occasion.OVERDUE, late)
    Item.objects.filter(pk__in=[decided.pk, late.pk]).update(status="decided")
    with write_transaction():
        note(Occasion.OVERDUE, ours)
        transaction.set_rollback(True)
    channels.remove(OPERATOR, removed.inbox, removed.pk)

    clock.send_after(2)
    assert receiver.got == []
    clock.send_after(2)

    assert dict(zip([got.path for got in receiver.got], told(receiver), strict=True)) == {
        "/all": [(late.pk, "overdue"), (mine.pk, "assigned", "new"), (ours.pk, "new")],
        "/late": [(late.pk, "overdue")],
        "/group": [(ours.pk, "new")],
        "/person": [(mine.pk, "assigned", "new")],
    }
    everything = next(got.json["data"]["items"] for got in receiver.got if got.path == "/all")
    owners = [(item["assignee"], item["group"]) for item in everything]
    assert owners == [(None, None), ("reviewer-1", None), (None, "Finance")]
    assert not Notice.objects.exists()


def test_a_message_is_retried_under_one_id_and_given_up_on_in_plain_sight(
    clock, cast, make_item, add_channel, receiver, other_receiver, caplog
):
    caplog.set_level(logging.INFO, "reviewqueue")
    channel = add_channel(f"{receiver.url}/s3cr3tT0ken")
    first = make_item(human_interrupt("pay_the_zebra_keeper"))
    receiver.status, receiver.reply = 500, b'{"detail": "pay_the_zebra_keeper s3cr3tT0ken"}'

    for seconds, attempts in [(4, 1), (4, 1), (1, 2), (9, 2), (1, 3)]:
        clock.send_after(seconds)
        assert len(receiver.got) == attempts
    failure = Channel.objects.get().failure
    assert "500" in failure
    assert "zebra" not in failure
    second = make_item()
    Item.objects.filter(pk=first.pk).update(
        title="", asked_headline="", summary=""
    )  # As erasing does.
    receiver.status = 200
    clock.send_after(20)
    clock.send_after(1)

    assert told(receiver) == [[(first.pk, "new")]] * 4 + [[(second.pk, "new")]]
    *retries, last = [got.headers["webhook-id"] for got in receiver.got]
    assert len(set(retries)) == 1
    assert last not in retries
    assert b"zebra" in receiver.got[2].body
    assert b"zebra" not in receiver.got[3].body
    assert all(Webhook(channel.secret).verify(got.body, got.headers) for got in receiver.got)
    assert Channel.objects.get().failure == ""

    receiver.status, receiver.headers = 307, {"Location": other_receiver.url}
    make_item()
    clock.send_after(4)
    clock.send_after(24 * 3600)

    page = cast.admin.client().get("/inboxes/payments/notifications/").text
    assert all(words in page for words in ("Failing", "307", "Gave up"))
    assert AuditEvent.objects.get(kind="notification.given_up").facts()["items"] == 1
    assert not Message.objects.exists()
    assert other_receiver.got == []
    assert "s3cr3tT0ken" not in page + failure + caplog.text


def test_personal_data_is_masked_even_before_the_item_has_followed_the_setting(
    clock, inbox, make_item, add_channel, receiver, monkeypatch
):
    add_channel(receiver.url)
    item = make_item(human_interrupt("refund", {"to": "ops@example.com"}))
    assert "ops@example.com" in item.summary
    monkeypatch.setattr("reviewqueue.items.backlog.begin", lambda *_: None)  # Left to the worker.
    mask_everything(OPERATOR, inbox)
    Item.objects.update(summary=item.summary)
    receiver.status = 500

    clock.send_after(4)
    updating.catch_up()
    clock.send_after(5)

    early, later = (got.json["data"]["items"][0]["summary"] for got in receiver.got)
    assert early == ""
    assert "⟦email" in later
    assert "ops@" not in later


def test_a_receiver_that_hangs_is_sent_to_once_and_delays_no_other(
    clock, make_item, add_channel, receiver, other_receiver
):
    add_channel(receiver.url, "Hanging")
    add_channel(other_receiver.url, "Working")
    receiver.answering.clear()
    make_item()
    clock.move(4)
    runner = JobRunner(threading.Event())

    def work():
        runner.start(jobs.claim_notifications())
        connection.close()

    workers = [threading.Thread(target=work) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for worker in workers:
            step(worker)
    idle = Channel.objects.filter(lease=None).exclude(sent_at=None)
    eventually(lambda: receiver.got and idle.exists(), "the first attempts")
    make_item()
    for _ in range(3):  # Past the length of a lease.
        runner.keep_alive()
        clock.send_after(10)

    assert (len(receiver.got), len(other_receiver.got)) == (1, 2)
    receiver.answering.set()
    eventually(lambda: not runner.running, "the hanging job to end")


def test_a_dead_workers_message_is_taken_over_and_still_meets_the_address_guard(
    clock, make_item, add_channel, receiver, monkeypatch
):
    channel = add_channel(receiver.url)
    item = make_item()
    clock.move(4)
    with write_transaction():
        sending.Lease.take(Channel.objects.all(), channel.pk).confirm()
        key = grouping.make_message(channel).key

    def refuse(host):
        raise addresses.BadAddress("The guard refuses it.")

    clock.send_after(10)
    assert Message.objects.get().attempts == 0
    with monkeypatch.context() as patched:
        patched.setattr(transport, "refuse_link_local", refuse)
        clock.send_after(10)
    assert "The guard refuses it." in Channel.objects.get().failure
    assert receiver.got == []
    clock.send_after(5)

    assert told(receiver) == [[(item.pk, "new")]]
    assert receiver.got[0].headers["webhook-id"] == f"msg_{key.hex}"
