"""From a graph's question to the value that it received."""

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.lib import jsontext
from reviewqueue.sources.base import Rejected
from tests.rig.cast import add_inbox, human_interrupt
from tests.servers.outside import asked, pairs, send, statuses

row = pytest.mark.row
PAY = {"action": "pay", "args": {"amount": 5}}


@row("Check connection")
def test_check_connection_lists_the_graphs_and_names_a_missing_one(open_desk, credentials):
    desk = open_desk("ask")
    assert {"ask", "parallel"} <= set(actions.check(OPERATOR, desk.inbox))
    mistyped = add_inbox("mistyped", desk.agent.url, "aks", **credentials)
    with pytest.raises(Rejected, match=r"no graph or assistant “aks”.* ask,"):
        actions.check(OPERATOR, mistyped)


@row("Sync")
def test_sync_finds_a_backlog_and_news_and_closes_what_is_gone(open_desk):
    desk = open_desk("ask")
    answered, deleted, kept = desk.agent.pause_many([{"payload": name} for name in "ABC"])
    desk.sync()
    assert [asked(desk.item(each)) for each in (answered, deleted, kept)] == ["A", "B", "C"]

    desk.agent.answer(answered, "yes")
    news = desk.agent.pause({"payload": "D"})
    desk.sync(sweep=False)
    assert (statuses(desk, answered), statuses(desk, news)) == (["superseded"], ["open"])

    desk.agent.client.threads.delete(deleted)
    desk.sync()
    assert (statuses(desk, deleted), statuses(desk, kept)) == (["superseded"], ["open"])


@row("Accept, edit, respond, ignore")
@pytest.mark.parametrize(
    ("answer", "args"),
    [
        ({"choice": "accept"}, PAY),
        ({"choice": "edit", "args": {"amount": 7}}, PAY | {"args": {"amount": 7}}),
        ({"choice": "response", "text": "Später"}, "Später"),
        ({"choice": "ignore"}, None),
    ],
)
def test_each_human_interrupt_answer_arrives(open_desk, answer, args):
    desk = open_desk("ask")
    thread = desk.pause({"payload": human_interrupt()})
    desk.decide(desk.item(thread), answer)
    desk.deliver()
    assert desk.agent.answers(thread) == [[{"type": answer["choice"], "args": args}]]
    assert statuses(desk, thread) == ["delivered"]


@row("LangChain's middleware")
def test_the_middleware_runs_what_was_approved_and_nothing_else(open_desk, server):
    if server == "langgraph-0.3":
        pytest.skip("LangChain's middleware needs langgraph 1.0.")
    desk = open_desk("middleware")
    thread = desk.pause({"messages": [{"role": "user", "content": "5 6"}]})
    desk.decide(desk.item(thread), {"choice": "approve"}, {"choice": "edit", "args": {"amount": 7}})
    refused = desk.pause({"messages": [{"role": "user", "content": "9000"}]})
    desk.decide(desk.item(refused), {"choice": "reject"})
    desk.deliver()
    assert sorted(args["amount"] for args in desk.agent.answers(thread)) == [5, 7]
    assert desk.agent.answers(refused) == []
    assert statuses(desk, thread) + statuses(desk, refused) == ["delivered"] * 2


@row("Falsy answers")
def test_a_falsy_answer_arrives_or_is_refused(open_desk, server, limited):
    desk = open_desk("ask")
    values = [None, False, 0, "", [], {}]
    threads = desk.agent.pause_many([{"payload": "Pay?"}] * len(values))
    desk.sync()
    for thread, value in zip(threads, values, strict=True):
        desk.decide(desk.item(thread), send(value))
    desk.deliver()
    for thread, value in zip(threads, values, strict=True):
        if server == "langgraph-0.3" and value in (None, {}):
            limited("`null`, `{}` refused")
            assert "too old to take null" in desk.item(thread, "failed").note
            assert len(desk.agent.runs(thread)) == 1
        else:
            assert jsontext.same(desk.agent.answers(thread), [value])
            assert statuses(desk, thread) == ["delivered"]


@row("Whole numbers past 2⁵³")
def test_a_long_number_arrives_whole_or_is_refused(open_desk, server, limited):
    desk = open_desk("ask")
    thread = desk.pause({"payload": "Which account?"})
    desk.decide(desk.item(thread), send(2**53 + 1))
    desk.deliver()
    if server == "javascript":
        limited("refused")
        assert "would round it" in desk.item(thread, "failed").note
        assert len(desk.agent.runs(thread)) == 1
    else:
        assert desk.agent.answers(thread) == [2**53 + 1]


@row("One question after another")
@pytest.mark.parametrize("graph", ["two_nodes", "two_in_one", "ask_twice"])
def test_each_question_in_turn_gets_its_own_answer(open_desk, graph):
    desk = open_desk(graph)
    thread = desk.pause({"first": "A?", "second": "B?", "payload": "A?"})
    for answer in ("one", "two"):
        desk.decide(desk.item(thread), send(answer))
        desk.deliver()
        desk.sync()
    assert desk.agent.answers(thread) == ["one", "two"]
    assert statuses(desk, thread) == ["delivered"] * 2


@row("One question after another")
def test_a_thread_with_more_runs_than_a_page_is_still_followed(open_desk):
    desk = open_desk("loop")
    thread = desk.pause({"payload": "Again?"})
    for number in range(6):
        desk.decide(desk.item(thread), send(number))
        desk.deliver()
        desk.sync()
    assert desk.agent.answers(thread) == list(range(6))
    assert statuses(desk, thread) == ["delivered"] * 6 + ["open"]


@row("Subgraphs")
def test_a_subgraph_s_questions_are_asked_in_turn(open_desk):
    desk = open_desk("subgraph")
    thread = desk.pause({"first": "A?", "second": "B?"})
    for _ in range(2):
        item = desk.item(thread)
        desk.decide(item, send(f"to {asked(item)}"))
        desk.deliver()
        desk.sync()
    assert pairs(desk, thread) == [("A?", "to A?"), ("B?", "to B?")]
    assert [(item.status, item.note) for item in desk.items(thread, None)] == [
        ("delivered", "")
    ] * 2


@row("Breakpoints")
@pytest.mark.parametrize("graph", ["breakpoint", "nested_breakpoint"])
def test_a_breakpoint_pays_once_it_is_continued(open_desk, graph):
    desk = open_desk(graph)
    thread = desk.pause({"amount": 5})
    assert desk.agent.answers(thread) == []
    desk.decide(desk.item(thread), {"choice": "continue"})
    desk.deliver()
    desk.sync()
    assert desk.agent.answers(thread) == [5]
    assert statuses(desk, thread) == ["delivered"]


@row("Breakpoints")
def test_breakpoints_from_before_the_inbox_are_found(open_desk, monkeypatch):
    monkeypatch.setattr("reviewqueue.sync.job.POLL_PAGE", 2)
    desk = open_desk("breakpoint")
    threads = desk.agent.pause_many([{"amount": 5}] * 3)
    desk.sync()
    assert [statuses(desk, thread) for thread in threads] == [["open"]] * 3


@row("Context and config survive")
@pytest.mark.parametrize("given_as", ["context", "configurable"])
def test_every_resume_has_the_first_run_s_settings(open_desk, server, given_as):
    if (server, given_as) == ("langgraph-0.3", "context"):
        pytest.skip("Runs have no context before langgraph 0.6.")
    desk = open_desk("two_nodes")
    config, options = {"recursion_limit": 77}, {}
    (options if given_as == "context" else config)[given_as] = {"tenant": "north"}
    thread = desk.pause({"first": "A?", "second": "B?"}, config=config, **options)
    for _ in range(2):
        desk.decide(desk.item(thread), send("yes"))
        desk.deliver()
        desk.sync()
    received = desk.agent.received(thread)
    seen = [(entry[given_as].get("tenant"), entry["recursion_limit"]) for entry in received]
    assert seen == [("north", 77)] * 2
