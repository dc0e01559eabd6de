"""Messages to an agent that has finished its turn, judged by what the real graph received."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.models import AuditEvent
from reviewqueue.privacy import erasure, settings
from reviewqueue.threads import commands
from tests.faults import proxy as faults
from tests.threads.pages import Confirmation, delivered, recorded, url, words

FIRST = "Turn 1 is done. Shall I **file** it?"


def post(desk, thread, text, person=None, **more):
    path = f"/inboxes/{desk.inbox.slug}/threads/{thread}/messages"
    return (person or desk.cast.reviewer).api()("POST", path, {"text": text, **more})


def heard(desk, thread):
    desk.agent.wait(thread)
    return [each[1] for each in desk.agent.answers(thread) if isinstance(each, list)]


def test_a_message_arrives_as_typed_and_is_told_in_the_items_story(open_desk, cast):
    desk = open_desk("chat", allow_messages=True)
    settings.mask_everything(OPERATOR, desk.inbox)
    thread, item = delivered(desk, context={"tenant": "north"})
    text, once = " Yes, <b>to</b> ops@example.com\n", str(uuid.uuid4())

    replies = [post(desk, thread, text, id=once)]
    desk.agent.wait(thread)
    replies += [post(desk, thread, text, id=once), post(desk, thread, "No", id=once)]

    assert [reply.status_code for reply in replies] == [202, 202, 409]
    [_, entry] = desk.agent.received(thread)
    assert (entry["asked"], entry["answer"]) == ([["ai", FIRST]], ["human", text])
    assert entry["context"]["tenant"] == "north"
    *_, wrote, taken = cast.auditor.api()("GET", f"/items/{item.pk}/story").json()["steps"]
    assert (wrote["kind"], wrote["actor"]) == ("thread.message_requested", "reviewer-1")
    assert wrote["quotes"] == [" Yes, <b>to</b> ⟦email⟧\n"]
    assert taken["text"] == "The agent's server took the message."

    desk.visit()
    erasure.erase(OPERATOR, item.pk)
    event = AuditEvent.objects.get(kind="thread.message_requested")
    assert "ops@" not in event.body
    assert event.content.read() == {}


@pytest.mark.django_db(transaction=True)
def test_a_double_click_sends_once_and_a_second_tab_must_look_again(open_desk, cast, monkeypatch):
    monkeypatch.setattr(commands, "LEASE_WAIT_SECONDS", 60)
    desk = open_desk("chat", allow_messages=True)
    thread, _ = delivered(desk)
    tab, other = (Confirmation(cast.reviewer, url(desk, "send_message", thread)) for _ in "12")

    def click(client):
        try:
            return client.post(tab.path, tab.fields | {"text": "Yes,\r\nfile it"}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(click, [tab.client, cast.reviewer.client()])) == [303, 303]
    desk.agent.wait(thread)

    for stale in (other, tab):
        refused = stale.send(text="No, shred it")
        assert refused.status_code == 409
        assert "Turn 2 is done" in words(refused)
        assert "No, shred it" in words(refused)
    assert heard(desk, thread) == ["Yes,\nfile it"]
    assert recorded() == ["message_requested", "change_done"]


def test_what_may_not_be_sent_is_refused_with_its_cause(open_desk, cast):
    desk = open_desk("chat")
    thread, item = delivered(desk)
    panel = f"{url(desk, 'thread_run', thread)}?item={item.pk}"
    assert "does not allow messages" in post(desk, thread, "Hi", cast.admin).text
    assert "Send a message" not in cast.reviewer.client().get(panel).text

    actions.change(OPERATOR, desk.inbox, actions.Settings(allow_messages=True))
    assert "Send a message" not in cast.auditor.client().get(panel).text
    assert words(cast.reviewer.client().get(panel)).count("Turn 1 is done") == 1
    causes = {" \n": "Write a", "To ⟦email⟧": "is a mask", "a" * 20_001: "20,000", "\0": "NUL"}
    for text, cause in causes.items():
        reply = post(desk, thread, text)
        assert (reply.status_code, cause in reply.text) == (422, True), reply.text
    unreviewed = desk.agent.pause({"payload": "Go?"})
    desk.agent.answer(unreviewed, "yes")
    assert "must follow a delivered item" in post(desk, unreviewed, "Hi").text

    tab = Confirmation(cast.reviewer, url(desk, "send_message", thread))
    actions.change(OPERATOR, desk.inbox, actions.Settings(allow_messages=False))
    assert "Half an hour's work" in words(tab.send(text="Half an hour's work"))
    assert (heard(desk, thread), recorded()) == ([], [])


def test_no_message_passes_a_question_or_follows_a_failure(open_desk):
    desk = open_desk("chat", allow_messages=True)
    thread, _ = delivered(desk)
    post(desk, thread, "ask")
    desk.agent.wait(thread)

    before_sync = post(desk, thread, "Skip that")
    desk.sync()
    for reply in (before_sync, post(desk, thread, "Skip that")):
        assert (reply.status_code, "has a question" in reply.text) == (409, True)
    assert not desk.item(thread).repeated
    desk.decide(desk.item(thread), {"choice": "no"})
    desk.deliver()
    desk.agent.wait(thread)
    assert post(desk, thread, "crash").status_code == 202
    desk.agent.wait(thread)

    assert "did not finish" in post(desk, thread, "Skip that").text
    assert "Skip that" not in heard(desk, thread)


@pytest.mark.parametrize("graph", ["ask", "chat_without_input"])
def test_a_graph_that_would_drop_the_message_is_not_run_again(graph, open_desk):
    desk = open_desk(graph, allow_messages=True)
    thread, _ = delivered(desk)

    assert "without your message" in post(desk, thread, "Hi").text
    assert len(desk.agent.runs(thread)) == 2


def test_a_message_whose_reply_is_lost_is_not_sent_again(open_desk, deployment):
    with faults.Proxy(deployment.url) as proxy:
        desk = open_desk("chat", proxy.url, allow_messages=True)
        thread, _ = delivered(desk)
        proxy.stage("send", faults.drop_reply)

        first = post(desk, thread, "Yes")
        desk.agent.wait(thread)
        again = post(desk, thread, "Yes", id=first.json()["id"])

        assert (first.status_code, first.json()["status"]) == (502, "unknown")
        assert again.json() == first.json()
        assert heard(desk, thread) == ["Yes"]
        assert recorded() == ["message_requested", "change_unknown"]
