"""What waiting stages believe about a write to the state. See tests/live/test_server_facts.py."""

import pytest
from langgraph_sdk.errors import BadRequestError


def test_a_write_is_one_checkpoint_with_no_marker_and_no_run(deployment):
    agent = deployment.assistant("stage_routed")
    thread = agent.pause({"log": ["old"]})
    before, listed = agent.state(thread), agent.wait(thread)
    body = {"values": {"log": ["new"]}, "metadata": {"marker": "ours"}}
    reply = agent.client.http.post(f"/threads/{thread}/state", json=body)
    after, relisted = agent.state(thread), agent.wait(thread)

    assert reply["checkpoint"]["checkpoint_id"] == after["checkpoint"]["checkpoint_id"]
    assert after["parent_checkpoint"]["checkpoint_id"] == before["checkpoint"]["checkpoint_id"]
    assert after["values"] == {"stage": "WAITING", "log": ["old", "new"]}
    assert (after["metadata"]["source"], after["metadata"].get("marker")) == ("update", None)
    assert (relisted["status"], after["next"], len(agent.runs(thread))) == ("idle", [], 1)
    assert relisted["updated_at"] > listed["updated_at"]

    agent.client.runs.wait(thread, agent.id, input=None)
    assert agent.answers(thread) == []
    agent.client.runs.wait(thread, agent.id, input={})
    assert agent.answers(thread) == [["old", "new"]]


def test_a_key_that_the_state_lacks_is_dropped_in_silence(deployment):
    agent = deployment.assistant("stage_routed")
    thread = agent.pause()
    reply = agent.client.threads.update_state(thread, {"no_such_key": 1})
    after = agent.state(thread)
    assert reply["checkpoint"]["checkpoint_id"] == after["checkpoint"]["checkpoint_id"]
    assert "no_such_key" not in after["values"]


def test_a_write_follows_the_last_node_s_edges_and_can_look_like_a_breakpoint(deployment):
    agent = deployment.assistant("stage_edged")
    thread = agent.pause()
    agent.client.threads.update_state(thread, {"result": "yes"})
    assert (agent.wait(thread)["status"], agent.state(thread)["next"]) == ("interrupted", ["act"])
    assert agent.state(thread)["interrupts"] == []


def test_after_parallel_nodes_a_write_must_name_its_node(deployment):
    agent = deployment.assistant("stage_forked")
    thread = agent.pause()
    with pytest.raises(BadRequestError, match="as_node"):
        agent.client.threads.update_state(thread, {"result": "yes"})
