"""Each change to a whole thread, judged by what the real graph then did."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import DatabaseError, connection

from reviewqueue import audit
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.leases import Lease
from reviewqueue.inboxes import actions
from reviewqueue.models import AuditEvent, Thread
from reviewqueue.sources.langgraph.source import LangGraphSource
from reviewqueue.threads import commands
from tests.faults import proxy as faults
from tests.rig.cast import add_inbox
from tests.threads.pages import (
    Confirmation,
    checkpoint_of,
    let_finish,
    recorded,
    rewinding,
    set_working,
    url,
    words,
)

QUESTIONS = {"first": "Pay? (yes/no)", "second": "Ship? (yes/no)"}


def answer(desk, thread, choice):
    item = desk.item(thread)
    desk.decide(item, {"choice": choice})
    desk.deliver()
    desk.sync()
    return item


def finished(desk):
    """A thread that was told yes twice, and the checkpoint of its first question."""
    thread = desk.pause(QUESTIONS)
    first = checkpoint_of(desk, thread)
    desk.agent.answer(thread, "yes")
    desk.agent.answer(thread, "yes")
    return thread, first


@pytest.mark.parametrize("graph", ["two_nodes", "two_in_one", "subgraph"])
def test_a_rewind_asks_again_as_a_repeat_and_keeps_the_original_branch(graph, open_desk, cast):
    desk = open_desk(graph)
    thread, first = finished(desk)
    end = checkpoint_of(desk, thread)
    confirmation = Confirmation(cast.admin, rewinding(desk, thread, first))
    assert "Later steps run again" in words(confirmation.page)

    assert confirmation.send().status_code == 303
    desk.agent.wait(thread)
    desk.sync()

    assert desk.agent.answers(thread) == ["yes", "yes"]
    again = [answer(desk, thread, "no") for _ in QUESTIONS]
    assert [item.repeated for item in again] == [True, True]
    assert desk.agent.answers(thread) == ["yes", "yes", "no", "no"]
    kept = desk.agent.client.threads.get_history(thread, limit=50)
    assert end in [each["checkpoint"]["checkpoint_id"] for each in kept]
    assert recorded() == ["rewind_requested", "change_done"]


def test_a_question_that_was_never_answered_is_no_repeat_after_a_rewind(open_desk, cast):
    desk = open_desk("two_nodes")
    thread = desk.pause(QUESTIONS)
    first = answer(desk, thread, "yes").checkpoint_id
    waiting = desk.item(thread)
    confirmation = Confirmation(cast.admin, rewinding(desk, thread, first))
    assert f"/items/{waiting.pk}/" in confirmation.page.text

    confirmation.send()
    desk.agent.wait(thread)
    desk.sync()

    assert desk.item(thread, "superseded") == waiting
    assert answer(desk, thread, "no").repeated
    assert not desk.item(thread).repeated


def test_a_breakpoint_cannot_be_rewound_to_since_that_would_pay_unasked(open_desk, cast):
    desk = open_desk("breakpoint")
    thread = desk.pause({"amount": 5})
    before_paying = answer(desk, thread, "continue").checkpoint_id
    client = cast.admin.client()

    assert "Rewind to" not in client.get(url(desk, "thread", thread)).text
    assert client.get(rewinding(desk, thread, before_paying)).status_code == 404


def test_no_rewind_where_the_server_would_replay_the_old_answer(open_desk, cast, monkeypatch):
    desk = open_desk("two_nodes")
    thread, first = finished(desk)
    confirmation = Confirmation(cast.admin, rewinding(desk, thread, first))
    monkeypatch.setattr(LangGraphSource, "repeats_ids", lambda self: True)

    assert "replay the old answer" in words(confirmation.send())
    assert "Rewind to" not in confirmation.client.get(url(desk, "thread", thread)).text
    assert (len(desk.agent.runs(thread)), recorded()) == (3, [])


@pytest.mark.parametrize("graph", ["narrator", "nested_narrator"])
def test_a_reviewer_stops_a_run_and_an_admin_resumes_it(graph, open_desk, cast):
    desk = open_desk(graph)
    thread, _ = set_working(desk, then="Archive? (yes/no)")

    assert Confirmation(cast.reviewer, url(desk, "stop_run", thread)).send().status_code == 303
    desk.agent.wait(thread)
    desk.deliver()
    desk.sync()
    assert desk.agent.answers(thread) == ["yes"]
    assert [item.status for item in desk.items(thread, None)] == ["delivered"]

    assert Confirmation(cast.admin, url(desk, "resume_run", thread)).send().status_code == 303
    let_finish(desk, thread)
    desk.sync()
    answer(desk, thread, "no")
    assert desk.agent.answers(thread) == ["yes", "worked", "no"]
    assert recorded() == ["stop_requested", "change_done", "resume_requested", "change_done"]


def test_stop_leaves_a_later_run_alone(open_desk, cast):
    desk = open_desk("narrator")
    thread, _ = set_working(desk)
    confirmation = Confirmation(cast.reviewer, url(desk, "stop_run", thread))
    desk.agent.client.runs.cancel(thread, desk.agent.runs(thread)[0]["run_id"])
    desk.agent.wait(thread)
    desk.agent.client.runs.create(thread, desk.agent.id, input=None)

    assert confirmation.send().status_code == 409
    let_finish(desk, thread)
    assert desk.agent.answers(thread) == ["yes", "worked"]


def test_resume_does_not_pass_a_breakpoint(open_desk, cast):
    desk = open_desk("breakpoint")
    thread = desk.pause({"amount": 5})

    assert cast.admin.client().get(url(desk, "resume_run", thread)).status_code == 409


def test_a_run_starts_on_one_new_thread_however_often_the_form_is_sent(open_desk, cast):
    desk = open_desk("ask")
    confirmation = Confirmation(cast.admin, url(desk, "start_thread"))

    replies = [confirmation.send(input='{"payload": "Secret plan?"}') for _ in range(2)]

    thread = confirmation.fields["change"]
    assert [reply["Location"] for reply in replies] == [url(desk, "thread", thread)] * 2
    desk.agent.wait(thread)
    desk.sync()
    assert desk.item(thread).content.asked().payload == "Secret plan?"
    assert len(desk.agent.runs(thread)) == 1
    event = AuditEvent.objects.get(kind="thread.start_requested")
    assert "Secret" in event.content.text
    assert "Secret" not in event.body


@pytest.mark.django_db(transaction=True)
def test_a_double_click_starts_one_run(open_desk, cast, monkeypatch):
    monkeypatch.setattr(commands, "LEASE_WAIT_SECONDS", 60)
    desk = open_desk("ask")
    thread = desk.pause()
    confirmation = Confirmation(cast.admin, url(desk, "start_run", thread))

    def click(client):
        try:
            return client.post(confirmation.path, confirmation.fields | {"input": "{}"}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(click, [cast.admin.client(), cast.admin.client()])) == [303, 303]

    assert len(desk.agent.runs(thread)) == 2
    assert recorded() == ["start_requested", "change_done"]


def test_a_run_on_a_thread_keeps_the_last_runs_context(open_desk, cast):
    desk = open_desk("ask")
    thread = desk.pause({"payload": "Old? (yes/no)"}, context={"tenant": "north"})

    Confirmation(cast.admin, url(desk, "start_run", thread)).send(
        input='{"payload": "New? (yes/no)"}'
    )
    desk.agent.wait(thread)
    desk.sync()
    answer(desk, thread, "yes")

    [entry] = desk.agent.received(thread)
    assert (entry["asked"], entry["context"]["tenant"]) == ("New? (yes/no)", "north")


def test_a_run_cannot_get_round_the_approvals_that_a_policy_demands(open_desk, cast):
    desk = open_desk("ask")
    thread = desk.pause({"payload": "Pay? (yes/no)"})
    desk.item(thread)
    confirmation = Confirmation(cast.admin, url(desk, "start_run", thread))
    policy = {"name": "Two", "approvals": 2}
    cast.admin.api()("POST", f"/inboxes/{desk.inbox.slug}/policies", policy)

    assert "A policy requires approvals" in words(confirmation.send(input="{}"))
    assert (recorded(), len(desk.agent.runs(thread))) == ([], 1)


def test_input_that_cannot_be_sent_is_kept_and_explained(open_desk, cast):
    desk = open_desk("ask")
    confirmation = Confirmation(cast.admin, url(desk, "start_thread"))
    reasons = {
        "\n{payload: </textarea>}": "line 2",
        "null": "cannot be null",
        f"[{2**70}]": "too long",
        '"\\ud800"': "incomplete character",
    }
    for typed, reason in reasons.items():
        reply = confirmation.send(input=typed)
        assert reply.status_code == 422
        assert reason in words(reply)
        assert typed.strip() in words(reply)
    assert recorded() == []


def test_a_new_thread_cannot_be_of_another_inboxs_graph(deployment, cast):
    add_inbox("everything", deployment.url)
    add_inbox("asks", deployment.url, "ask")
    confirmation = Confirmation(cast.admin, "/inboxes/everything/threads/new/run/start/")

    assert 'value="loop"' in confirmation.page.text
    assert 'value="ask"' not in confirmation.page.text
    assert confirmation.send(input="{}", graph="ask").status_code == 422


def test_deleting_a_thread_closes_its_question(open_desk, cast):
    desk = open_desk("ask")
    thread = desk.pause({"payload": "Pay?"})
    confirmation = Confirmation(cast.admin, url(desk, "delete_thread", thread))

    assert [confirmation.send().status_code for _ in range(2)] == [303, 303]
    desk.sync(sweep=False)

    assert desk.agent.client.threads.search(ids=[thread]) == []
    assert "no longer exists" in desk.item(thread, "superseded").note
    assert recorded() == ["delete_requested", "change_done"]


def answered_elsewhere(desk, thread):
    desk.agent.answer(thread, "yes")


def edited(desk, thread):
    desk.agent.client.threads.update_state(thread, {"second": "Other?"})


def decided_here(desk, thread):
    desk.decide(desk.item(thread), {"choice": "yes"})


def leased(desk, thread):
    assert Lease.take(Thread.objects.all(), Thread.objects.get(key=thread).pk)


def inbox_paused(desk, thread):
    actions.change(OPERATOR, desk.inbox, actions.Settings(paused=True))


@pytest.mark.parametrize(
    "meanwhile", [answered_elsewhere, edited, decided_here, leased, inbox_paused]
)
def test_nothing_is_done_to_a_thread_that_is_not_as_confirmed(
    meanwhile, open_desk, cast, monkeypatch
):
    monkeypatch.setattr(commands, "LEASE_WAIT_SECONDS", 0)
    desk = open_desk("two_in_one")  # Its checkpoint stays the same from question to question.
    thread = desk.pause(QUESTIONS)
    confirmation = Confirmation(cast.admin, url(desk, "delete_thread", thread))

    meanwhile(desk, thread)

    assert confirmation.send().status_code == 409
    assert desk.agent.client.threads.get(thread)
    assert recorded() == []


def test_nothing_is_sent_without_its_record(open_desk, cast, monkeypatch):
    desk = open_desk("ask")
    thread = desk.pause({"payload": "Pay?"})
    confirmation = Confirmation(cast.admin, url(desk, "delete_thread", thread))

    def refuse(*arguments, **facts):
        raise DatabaseError

    monkeypatch.setattr(audit, "record", refuse)

    assert confirmation.send().status_code == 503
    assert desk.agent.client.threads.get(thread)


@pytest.mark.parametrize(
    ("fault", "outcome", "said", "runs"),
    [
        (faults.drop_reply, "change_unknown", "not known whether", 4),
        (faults.drop_request, "change_unknown", "not known whether", 3),
        (faults.answer(429), "change_not_done", "Nothing was done", 3),
    ],
    ids=["reply lost", "request lost", "refused"],
)
def test_a_failed_request_is_never_sent_again(
    fault, outcome, said, runs, open_desk, deployment, cast
):
    with faults.Proxy(deployment.url) as proxy:
        desk = open_desk("two_nodes", proxy.url)
        thread, first = finished(desk)
        confirmation = Confirmation(cast.admin, rewinding(desk, thread, first))
        proxy.stage("send", fault)

        for _ in range(2):
            assert said in words(confirmation.send())

        assert (proxy.sends, len(desk.agent.runs(thread))) == (1, runs)
        assert recorded() == ["rewind_requested", outcome]
