"""A thread that waits has a question, or a cause."""

from dataclasses import replace

import pytest

from reviewqueue.sources.base import Blocked, Cause, Listed, Uncertain
from reviewqueue.sources.evidence import Fate
from reviewqueue.sources.langgraph import warnings
from tests.graphs.hidden import redeploy_file
from tests.sources.langgraph.conftest import Paused

REVIEWED = {"context": {"needs_review": True}}


def redeploy(thread):
    redeploy_file(thread.agent.records, thread.key).touch()


def copy_of(thread):
    key = thread.agent.client.threads.copy(thread.key)["thread_id"]
    return Paused(thread.agent, thread.source, key)


def schedule(thread):
    return thread.agent.client.runs.create(thread.key, thread.agent.id, input={}, after_seconds=900)


def test_a_factory_s_question_comes_from_the_thread_with_a_warning(pause):
    question = pause("factory", {"first": "Publish?"}, **REVIEWED).question()
    assert (question.asked.payload, question.warnings) == ("Publish?", (warnings.FROM_THREAD,))


def test_a_factory_s_breakpoint_is_given_its_cause(pause):
    snapshot = pause("factory", interrupt_before=["review"], **REVIEWED).read()
    assert (snapshot.pending, snapshot.blocked) == ((), Blocked(Cause.FACTORY))


def test_an_answer_that_fails_in_a_factory_s_graph_is_in_doubt(pause):
    assert pause("factory", **REVIEWED).answer("boom").fate == Fate.IN_DOUBT


@pytest.mark.parametrize("listed", [True, False], ids=["by sync", "by a delivery"])
def test_a_renamed_node_is_given_its_cause(pause, listed):
    thread = pause("renamed")
    seen_after = thread.read().newest_run_id
    redeploy(thread)
    snapshot = thread.read() if listed else thread.source.read(thread.key, [seen_after])
    assert (snapshot.pending, snapshot.blocked) == ((), Blocked(Cause.MISSING_NODE))


def test_a_renamed_node_that_looks_like_a_factory_s_does_not_take_its_answer(pause):
    thread = pause("renamed", context={"tenant": "north"})
    redeploy(thread)
    assert thread.answer("yes").fate == Fate.NOT_TAKEN
    assert thread.acted_on() == []


def test_the_parent_of_a_remote_graph_is_given_its_cause(pause):
    snapshot = pause("remote_parent").read()
    assert (snapshot.pending, snapshot.blocked) == ((), Blocked(Cause.REMOTE_GRAPH))


def test_a_failure_to_read_a_local_subgraph_is_not_blamed_on_a_remote_one(pause, monkeypatch):
    def fail(key):
        raise Uncertain("The deployment failed (HTTP 500).")

    thread = pause("subgraph")
    monkeypatch.setattr(thread.source, "state_reply", fail)
    with pytest.raises(Uncertain, match="HTTP 500"):
        thread.read()


@pytest.mark.parametrize("writes", [1, 2])
def test_a_question_lost_to_a_state_write_is_given_its_cause(pause, writes):
    thread = pause("routed_by_command")
    for _ in range(writes):
        thread.agent.client.threads.update_state(thread.key, {"first": "urgent"})
    assert thread.may_be_asking()
    assert thread.read().blocked == Blocked(Cause.STATE_WRITE)


def test_a_thread_that_was_ended_on_purpose_has_lost_nothing(pause):
    thread = pause("parallel", {"payloads": ["A?", "B?"]})
    thread.answer("yes")
    thread.source.end(thread.read(), lambda: None)
    assert thread.read().blocked is None


def test_a_write_to_a_finished_thread_loses_nothing(pause):
    thread = pause("ask")
    thread.answer("yes")
    thread.agent.client.threads.update_state(thread.key, {"first": "filed"})
    assert thread.read().blocked is None


def test_a_finished_thread_is_not_read(pause):
    thread = pause("ask")
    thread.answer("yes")
    assert not thread.may_be_asking()


def test_a_question_behind_a_scheduled_run_names_the_run_s_start(pause):
    thread = pause("ask")
    run = schedule(thread)
    assert thread.may_be_asking()
    assert thread.read().blocked == Blocked(Cause.SCHEDULED_RUN, run["created_at"])


def test_a_scheduled_run_on_a_finished_thread_blocks_nothing(pause):
    thread = pause("ask")
    thread.answer("yes")
    schedule(thread)
    assert thread.read().blocked is None


def test_once_a_scheduled_run_is_cancelled_our_run_is_seen_as_the_newest(pause):
    thread = pause("ask")
    thread.agent.client.runs.cancel(thread.key, schedule(thread)["run_id"])
    assert thread.may_be_asking()
    thread.answer("yes")
    assert thread.read().runs[0].markers == {"marker"}


def test_a_copy_asks_its_original_s_question_and_says_that_it_is_one(pause):
    original = pause("ask")
    copy = copy_of(original)
    assert copy.may_be_asking()
    assert (original.read().is_thread_copy, copy.read().is_thread_copy) == (False, True)
    assert copy.question() == replace(original.question(), warnings=(warnings.COPY,))


def test_a_copy_names_its_original_where_the_state_does(pause, monkeypatch):
    original = pause("ask")
    copy = copy_of(original)
    assert copy.read().original_key == ""  # The development server rewrites the id.
    state = copy.source.state_reply(copy.key)
    state["metadata"]["thread_id"] = original.key
    monkeypatch.setattr(copy.source, "state_reply", lambda key: state)
    assert copy.read().original_key == original.key


def test_a_copy_resumes_with_its_original_s_metadata(pause):
    copy = copy_of(pause("run_settings", metadata={"tenant": "north"}))
    copy.answer("yes")
    assert copy.acted_on()[0][1]["tenant"] == "north"


def test_a_thread_that_waits_at_a_checkpoint_of_no_run_is_no_copy(pause):
    thread = pause("breakpoint")
    thread.agent.client.threads.update_state(thread.key, {"amount": 5})
    snapshot = thread.read()
    assert (len(snapshot.pending), snapshot.is_thread_copy) == (1, False)


def test_a_thread_that_has_never_run_is_not_read(deployment, connect):
    key = deployment.client.threads.create()["thread_id"]
    assert not connect(deployment.url).may_be_asking(Listed(key, "idle", "", "", ""))
