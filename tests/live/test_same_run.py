"""A resume has the settings of the run that paused."""

from reviewqueue.sources.langgraph import reading
from tests.live.steps import answer, statuses

GO = {"messages": [{"role": "user", "content": "Go."}]}
SETTINGS = {
    "metadata": {"tenant": "north"},
    "config": {"metadata": {"ticket": "T-1"}, "max_concurrency": 1, "run_name": "shipping"},
}
SEEN = {"tenant": "north", "ticket": "T-1", "max_concurrency": 1}


def run_elsewhere(desk, thread, **options):
    desk.agent.client.runs.create(thread, desk.agent.id, **options)
    desk.agent.wait(thread)
    desk.sync()


def test_each_resume_repeats_the_run_s_metadata_and_config(open_desk):
    desk = open_desk("run_settings")
    thread = desk.pause(**SETTINGS)
    for _ in range(2):
        answer(desk, desk.item(thread), "yes")
    assert desk.agent.answers(thread) == [SEEN, SEEN]
    assert desk.agent.runs(thread)[0]["kwargs"]["config"]["run_name"] == "shipping"


def test_settings_are_found_behind_a_resume_by_the_first_release(open_desk, monkeypatch):
    monkeypatch.setattr(reading, "FIRST_RUNS", 1)
    desk = open_desk("run_settings")
    thread = desk.agent.pause(**SETTINGS)
    command = {"resume": {desk.agent.state(thread)["interrupts"][0]["id"]: "yes"}}
    run_elsewhere(desk, thread, command=command, metadata={"review_inbox_decisions": "marker"})
    answer(desk, desk.item(thread), "yes")
    assert desk.agent.answers(thread)[-1] == SEEN


def test_a_poll_costs_an_item_neither_its_place_nor_its_run_s_settings(open_desk):
    desk = open_desk("run_settings")
    thread = desk.pause(**SETTINGS, context={"region": "eu"})
    item = desk.item(thread)
    run_elsewhere(desk, thread, input=None)
    answer(desk, item, "yes")
    [entry] = desk.agent.received(thread)
    assert (entry["answer"], entry["context"]) == (SEEN, {"region": "eu"})


def test_a_context_s_values_are_not_copied_into_the_metadata(open_desk):
    desk = open_desk("ask")
    thread = desk.pause(context={"account": "private"})
    answer(desk, desk.item(thread), "yes")
    assert "account" not in desk.agent.runs(thread)[0]["metadata"]


def test_a_gate_that_reads_the_metadata_stays_shut_on_reject(open_desk):
    desk = open_desk("gated_by_metadata")
    thread = desk.pause(GO, metadata={"risk": "high"})
    desk.decide(desk.item(thread), {"choice": "reject"})
    desk.deliver()
    assert (desk.agent.received(thread), statuses(desk, thread)) == ([], ["delivered"])


def test_a_thread_started_through_commands_is_answered(open_desk):
    desk = open_desk("ask")
    client = desk.agent.client
    thread = client.threads.create()["thread_id"]
    start = {"id": 1, "method": "run.start", "params": {"assistant_id": desk.agent.id, "input": {}}}
    client.http.post(f"/threads/{thread}/commands", json=start)
    desk.agent.wait(thread)
    desk.sync()
    answer(desk, desk.item(thread), "yes")
    assert (desk.agent.answers(thread), statuses(desk, thread)) == (["yes"], ["delivered"])
