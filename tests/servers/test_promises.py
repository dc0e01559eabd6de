"""No answer reaches another question, is sent twice, or is reported as what it was not."""

import httpx
import pytest

from reviewqueue.decisions.decide import ask_again, end_thread
from reviewqueue.models import Delivery
from tests.servers.outside import asked, send, statuses
from tests.sources.stub import reply, serving

row = pytest.mark.row
AMOUNTS = {"first": "Pay 5?", "second": "Pay 9,000?", "payload": "Pay 5?"}


def forward(url, request):
    headers = {name: value for name, value in request.headers.items() if name.lower() != "host"}
    with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
        got = client.request(request.method, request.path, content=request.body)
    return reply(got.content, got.status_code, got.headers.get("Content-Type", ""))


def starts_a_run(request):
    return request.method == "POST" and request.path.endswith("/runs")


@row("A stale tab sends nothing")
@pytest.mark.parametrize("graph", ["two_nodes", "two_in_one", "ask_twice", "loop", "subgraph"])
def test_an_answer_to_a_question_that_has_moved_on_is_not_sent(open_desk, graph):
    desk = open_desk(graph)
    thread = desk.pause(AMOUNTS)
    stale = desk.item(thread)
    desk.agent.answer(thread, "outside")
    desk.decide(stale, send("stale"))
    desk.deliver()
    desk.sync()
    assert len(desk.agent.runs(thread)) == 2
    assert statuses(desk, thread) == ["superseded", "open"]


@row("A stale tab sends nothing")
def test_a_breakpoint_whose_amount_was_rewritten_is_not_continued(open_desk):
    desk = open_desk("breakpoint")
    thread = desk.pause({"amount": 5})
    stale = desk.item(thread)
    desk.agent.client.threads.update_state(thread, {"amount": 9000})
    desk.decide(stale, {"choice": "continue"})
    desk.deliver()
    assert desk.agent.answers(thread) == []
    assert desk.item(thread, "superseded") == stale


@row("A lost reply is adopted")
def test_a_run_whose_reply_was_lost_is_found_by_its_marker(open_desk, deployment):
    def lose_the_reply(request):
        answer = forward(deployment.url, request)
        return b"" if starts_a_run(request) else answer

    with serving(lose_the_reply) as proxy:
        desk = open_desk("two_in_one", url=proxy.url)
        thread = desk.pause(AMOUNTS)
        desk.decide(desk.item(thread), send("yes"))
        desk.deliver()
        desk.sync()
    assert sum(map(starts_a_run, proxy.requests)) == 1
    assert Delivery.objects.get().run_id == desk.agent.runs(thread)[0]["run_id"]
    assert statuses(desk, thread) == ["delivered", "open"]
    assert asked(desk.item(thread)) == "Pay 9,000?"


@row("A race is reported")
@pytest.mark.parametrize("graph", ["two_in_one", "breakpoint"])
def test_a_change_between_the_check_and_the_answer_is_reported(open_desk, deployment, graph):
    def slip_in_first(request):
        if starts_a_run(request) and graph == "breakpoint":
            desk.agent.client.threads.update_state(thread, {"amount": 9000})
        elif starts_a_run(request):
            desk.agent.answer(thread, "outside")
        return forward(deployment.url, request)

    with serving(slip_in_first) as proxy:
        desk = open_desk(graph, url=proxy.url)
        thread = desk.pause(AMOUNTS | {"amount": 5})
        answer = {"choice": "continue"} if graph == "breakpoint" else send("yes")
        desk.decide(desk.item(thread), answer)
        desk.deliver()
    assert "Another client changed this thread" in desk.item(thread, "unknown").note


@row("End thread")
@pytest.mark.parametrize("graph", ["ask", "breakpoint", "parallel", "subgraph"])
def test_ending_a_thread_runs_nothing_and_leaves_no_question(open_desk, cast, graph):
    desk = open_desk(graph)
    thread = desk.pause(AMOUNTS | {"payloads": ["A?", "B?"]})
    end_thread(cast.admin.actor, desk.items(thread)[0].pk, None)
    desk.deliver()
    desk.sync()
    assert set(statuses(desk, thread)) == {"dismissed"}
    assert desk.agent.state(thread)["tasks"] == []
    assert (len(desk.agent.runs(thread)), desk.agent.answers(thread)) == (1, [])


@row("A graph raises; Ask again")
def test_an_answer_that_raises_fails_and_can_be_asked_again(open_desk, cast):
    desk = open_desk("ask")
    thread = desk.pause(AMOUNTS)
    desk.decide(desk.item(thread), send("boom"))
    desk.deliver()
    failed = desk.item(thread, "failed")
    assert "cannot use the answer" in failed.note

    ask_again(cast.reviewer.actor, failed.pk, None)
    desk.deliver()
    desk.sync()
    desk.decide(desk.item(thread), send("yes"))
    desk.deliver()
    assert desk.agent.answers(thread) == ["yes"]
    assert statuses(desk, thread) == ["superseded", "delivered"]


@row("A graph raises; Ask again")
def test_a_later_step_s_error_is_not_blamed_on_the_answer(open_desk):
    desk = open_desk("fails_later")
    thread = desk.pause(AMOUNTS)
    desk.decide(desk.item(thread), send("yes"))
    desk.deliver()
    assert desk.agent.answers(thread) == ["yes"]
    assert "The ledger is closed" in desk.item(thread, "delivered").note
