"""What delivery believes about a LangGraph server. If one fails after an upgrade, look there."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from langgraph_sdk.errors import ConflictError

TWO = {"first": "Pay 5?", "second": "Pay 9,000?"}


def question(agent, thread):
    [interrupt] = agent.state(thread)["interrupts"]
    return interrupt


def run_without_input(agent, thread):
    agent.client.runs.create(thread, agent.id, input=None)
    return agent.wait(thread)


def test_a_node_s_first_id_sent_again_answers_its_next_question(deployment):
    agent = deployment.assistant("two_in_one")
    thread = agent.pause(TWO)
    stale = question(agent, thread)["id"]
    agent.answer(thread, "yes", stale)
    assert question(agent, thread)["id"] != stale
    agent.answer(thread, "yes", stale)
    assert [entry["asked"] for entry in agent.received(thread)] == ["Pay 5?", "Pay 9,000?"]


def test_another_node_s_id_does_nothing_and_reports_success(deployment):
    agent = deployment.assistant("two_nodes")
    thread = agent.pause(TWO)
    stale = question(agent, thread)["id"]
    agent.answer(thread, "yes", stale)
    agent.answer(thread, "again", stale)
    assert [run["status"] for run in agent.runs(thread)] == ["success"] * 3
    assert agent.answers(thread) == ["yes"]
    assert question(agent, thread)["value"] == "Pay 9,000?"


def test_a_stale_id_passes_a_breakpoint(deployment):
    agent = deployment.assistant("breakpoint")
    thread = agent.pause({"amount": 5})
    agent.answer(thread, "no", "0" * 32)
    assert agent.answers(thread) == [5]


@pytest.mark.parametrize("graph", ["two_in_one", "subgraph"])
def test_the_next_question_can_come_at_the_same_checkpoint(deployment, graph):
    agent = deployment.assistant(graph)
    thread = agent.pause(TWO)
    checkpoint = agent.state(thread)["checkpoint"]["checkpoint_id"]
    agent.answer(thread, "yes")
    assert question(agent, thread)["value"] == "Pay 9,000?"
    assert agent.state(thread)["checkpoint"]["checkpoint_id"] == checkpoint


def test_a_state_update_moves_the_checkpoint_without_a_run(deployment):
    agent = deployment.assistant("breakpoint")
    thread = agent.pause({"amount": 5})
    checkpoint = agent.state(thread)["checkpoint"]["checkpoint_id"]
    agent.client.threads.update_state(thread, {"amount": 9000})
    assert agent.state(thread)["checkpoint"]["checkpoint_id"] != checkpoint
    assert len(agent.runs(thread)) == 1
    run_without_input(agent, thread)
    assert agent.answers(thread) == [9000]


def test_every_falsy_value_arrives_when_sent_by_id(deployment):
    values = [None, False, 0, "", [], {}]
    agent = deployment.assistant("loop")
    thread = agent.pause()
    for value in values:
        agent.answer(thread, value)
    assert repr(agent.answers(thread)) == repr(values)


def test_reject_lets_one_racer_in_and_its_marker_can_be_found(deployment):
    agent = deployment.assistant("slow")
    thread = agent.pause({"seconds": 600})
    command = {"resume": {question(agent, thread)["id"]: "yes"}}

    def race(racer):
        options = {"multitask_strategy": "reject", "metadata": {"racer": racer}}
        try:
            agent.client.runs.create(thread, agent.id, command=command, **options)
        except ConflictError as error:
            return error.status_code
        return 200

    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(race, range(8)))
    winner, _first_run = agent.runs(thread)
    agent.client.runs.cancel(thread, winner["run_id"])
    assert sorted(statuses) == [200] + [409] * 7
    assert winner["metadata"]["racer"] == statuses.index(200)


@pytest.mark.parametrize("options", ["context", "configurable"])
def test_a_resume_inherits_nothing_but_the_previous_run_tells_what_to_send(deployment, options):
    agent = deployment.assistant("two_nodes")
    settings = {"tenant": "north"}
    if options == "context":
        thread = agent.pause(TWO, context=settings, config={"recursion_limit": 77})
    else:
        thread = agent.pause(TWO, config={"recursion_limit": 77, "configurable": settings})
    previous = agent.runs(thread)[0]["kwargs"]
    agent.answer(thread, "yes")
    agent.client.runs.create(
        thread,
        agent.id,
        command={"resume": {question(agent, thread)["id"]: "yes"}},
        context=previous["context"],
        config={"recursion_limit": previous["config"]["recursion_limit"]},
    )
    agent.wait(thread)
    bare, copied = agent.received(thread)
    assert (bare["context"], bare["configurable"]) == ({}, {})
    assert bare["recursion_limit"] != 77
    assert (copied["context"], copied["configurable"]) == (settings, settings)
    assert copied["recursion_limit"] == 77


def test_a_bad_answer_is_remembered_until_the_checkpoint_is_copied(deployment):
    agent = deployment.assistant("ask")
    thread = agent.pause({"payload": "Pay 5?"})
    assert agent.answer(thread, "boom")["status"] == "error"
    assert agent.answer(thread, "yes")["status"] == "error"
    assert agent.answers(thread) == []

    agent.client.threads.update_state(thread, None, as_node="__copy__")
    assert run_without_input(agent, thread)["status"] == "interrupted"
    assert agent.answer(thread, "yes")["status"] == "idle"
    assert agent.answers(thread) == ["yes"]


def test_asking_again_repeats_a_sibling_that_already_ran(deployment):
    agent = deployment.assistant("parallel")
    thread = agent.pause({"payloads": ["A?", "B?"]})
    first, second = agent.state(thread)["interrupts"]
    agent.answer(thread, "yes", first["id"])
    agent.answer(thread, "boom", second["id"])
    agent.client.threads.update_state(thread, None, as_node="__copy__")
    run_without_input(agent, thread)
    assert agent.answers(thread) == ["yes"]
    assert [each["value"] for each in agent.state(thread)["interrupts"]] == ["A?", "B?"]


@pytest.mark.parametrize("graph", ["ask", "breakpoint"])
def test_an_update_as_end_ends_the_thread_and_runs_nothing(deployment, graph):
    agent = deployment.assistant(graph)
    thread = agent.pause()
    agent.client.threads.update_state(thread, None, as_node="__end__")
    state = agent.state(thread)
    assert (state["next"], state["interrupts"]) == ([], [])
    assert agent.wait(thread)["status"] == "idle"
    assert (len(agent.runs(thread)), agent.received(thread)) == (1, [])
