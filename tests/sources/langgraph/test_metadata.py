from contextlib import closing

import pytest

from reviewqueue import sources
from reviewqueue.sources.base import Target
from reviewqueue.sources.langgraph import metadata, reading
from reviewqueue.sources.langgraph.runs import MARKER


def run(caller="", **notes):
    config = {"configurable": {metadata.CALLER: caller, "region": "not metadata"}}
    return {"run_id": "r", "status": "success", "metadata": notes, "kwargs": {"config": config}}


def test_the_newest_run_with_a_key_wins_and_ours_never_count():
    ours = run("inbox", owner="inbox", **{MARKER: "marker"})
    runs = [ours, run("clerk", step=2), run("customer", step=1, started_by="reviewer-1")]
    assert metadata.gather({"metadata": {"owner": "treasury", "step": 0}}, runs) == {
        "langgraph_auth_user_id": "clerk",
        "started_by": "reviewer-1",
        "owner": "treasury",
        "step": 2,
    }


@pytest.mark.parametrize(
    "notes",
    [
        {"openai_api_key": "short"},
        {"accessToken": "short"},
        {"X-Auth": "short"},
        {"db_password": 1234},
        {"model": "sk-abcdefghijkl"},
        {"user": "Bearer abcdefghijkl"},
        {"database": "postgresql://app:word@db.example.com/app"},
        {"hook": "https://example.com/?token=abc"},
        {"unnamed": "a1" * 20},
        {"long": "word " * 50},
        {"nested": {"a": 1}},
        {"control": "a\0b"},
        {"langgraph_version": "1"},
    ],
)
def test_secrets_and_all_but_short_plain_values_are_left_out(notes):
    assert metadata.gather({"metadata": notes}, [run(**notes)]) == {}


def test_people_are_kept_however_many_keys_there_are():
    people = {"authorized_by": "admin", "user_id": "a1" * 20}
    crowd = {f"n{number}": True for number in range(200)}
    found = metadata.gather({"metadata": people}, [run(**crowd)])
    assert len(found) == metadata.MAX_KEYS
    assert people.items() <= found.items()


def test_who_started_a_thread_outlives_its_resumes_on_the_real_server(deployment, monkeypatch):
    monkeypatch.setattr(reading, "FIRST_RUNS", 2)
    agent = deployment.assistant("loop")
    config = {"configurable": {"api_key": "very-secret"}}
    thread = agent.pause({"payload": "Again?"}, metadata={"started_by": "admin"}, config=config)
    for _ in range(2):
        agent.answer(thread, "again")
    agent.client.threads.update(thread, metadata={"team": "north"})
    with closing(sources.connect("langgraph", Target(agent.url))) as connected:
        found = connected.read(thread).metadata
    assert (found["started_by"], found["team"]) == ("admin", "north")
    assert "very-secret" not in found.values()


def test_a_listing_from_before_the_question_does_not_give_its_metadata(deployment):
    agent = deployment.assistant("loop")
    thread = agent.pause({"payload": "Again?"})
    agent.client.threads.update(thread, metadata={"team": "north"})
    with closing(sources.connect("langgraph", Target(agent.url))) as connected:
        listed = connected.thread(thread)
        assert connected.read(listed.key).metadata["team"] == "north"
        agent.client.threads.update(thread, metadata={"team": "south"})
        agent.answer(thread, "again")
        assert connected.read(listed.key).metadata["team"] == "south"
