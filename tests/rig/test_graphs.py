"""The test graphs pause and record as other tests assume."""

import pytest

TWO = {"first": "A?", "second": "B?"}


@pytest.mark.parametrize(
    ("graph", "input", "asked"),
    [
        ("two_nodes", TWO, ["A?", "B?"]),
        ("two_in_one", TWO, ["A?", "B?"]),
        ("subgraph", TWO, ["A?", "B?"]),
        ("ask_twice", {"payload": "A?"}, ["A?", "A?"]),
        ("loop", {"payload": "A?"}, ["A?", "A?"]),
        ("parallel", {"payloads": ["A?", "B?"]}, ["A?", "B?"]),
        ("parallel_subgraph", {"payloads": ["A?", "B?"]}, ["A?", "B?"]),
    ],
)
def test_each_answer_is_recorded_once(deployment, graph, input, asked):
    agent = deployment.assistant(graph)
    thread = agent.pause(input)
    for payload, answer in zip(asked, [False, "done"], strict=True):
        [question] = [
            each for each in agent.state(thread)["interrupts"] if each["value"] == payload
        ]
        status = agent.answer(thread, answer, question["id"])["status"]
    assert status == "idle"
    assert [entry["asked"] for entry in agent.received(thread)] == asked
    assert agent.answers(thread) == [False, "done"]


@pytest.mark.parametrize("graph", ["breakpoint", "nested_breakpoint"])
def test_a_breakpoint_pays_only_when_continued(deployment, graph):
    agent = deployment.assistant(graph)
    thread = agent.pause({"amount": 5})
    assert agent.answers(thread) == []
    agent.client.runs.create(thread, agent.id, input=None)
    agent.wait(thread)
    assert agent.answers(thread) == [5]


@pytest.mark.parametrize(("graph", "status"), [("slow", "idle"), ("fails_later", "error")])
def test_the_answer_is_taken_before_the_next_node_runs(deployment, graph, status):
    agent = deployment.assistant(graph)
    thread = agent.pause({"seconds": 0.1})
    assert agent.answer(thread, None)["status"] == status
    assert agent.answers(thread) == [None]


@pytest.mark.parametrize(
    ("graph", "answer"),
    [
        ("middleware", {"decisions": [{"type": "approve"}]}),
        ("middleware_per_call", {"type": "approve"}),
    ],
)
def test_an_approved_tool_records_its_arguments(deployment, graph, answer):
    agent = deployment.assistant(graph)
    thread = agent.pause({"tool_calls": [{"name": "pay", "args": {"amount": 5}}]})
    agent.answer(thread, answer)
    [entry] = agent.received(thread)
    assert (entry["node"], entry["answer"]) == ("pay", {"amount": 5})


def test_an_assistant_has_only_its_own_threads(deployment):
    agent = deployment.assistant("ask")
    deployment.assistant("ask").pause()
    threads = agent.pause_many([{"payload": n, "response_schema": {"const": n}} for n in range(3)])
    found = agent.client.threads.search(metadata={"assistant_id": agent.id})
    assert {thread["thread_id"] for thread in found} == set(threads)
    schemas = [agent.state(thread)["interrupts"][0]["response_schema"] for thread in threads]
    assert schemas == [{"const": n} for n in range(3)]
