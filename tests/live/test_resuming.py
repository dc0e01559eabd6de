"""What a resumed graph finds: its answer, and the settings that its first run had."""

import pytest

from tests.live.steps import TWO, answer, decide, statuses

SETTINGS = {"tenant": "north"}


def test_every_falsy_answer_arrives(open_desk):
    values = [None, False, 0, "", [], {}]
    desk = open_desk("parallel")
    thread = desk.pause({"payloads": list(range(len(values)))})
    for item in desk.items(thread):
        decide(desk, item, values[item.content.asked().payload])
    desk.deliver()
    received = sorted(desk.agent.received(thread), key=lambda entry: entry["asked"])
    assert repr([entry["answer"] for entry in received]) == repr(values)
    assert statuses(desk, thread) == ["delivered"] * len(values)


@pytest.mark.parametrize(
    "options",
    [
        {"context": SETTINGS, "config": {"recursion_limit": 77}},
        {"config": {"recursion_limit": 77, "configurable": SETTINGS}},
    ],
    ids=["context", "configurable"],
)
def test_settings_and_recursion_limit_survive_two_resumes(open_desk, options):
    desk = open_desk("two_nodes")
    thread = desk.pause(TWO, **options)
    for _ in TWO:
        answer(desk, desk.item(thread), "yes")
    found = [
        (entry["context"], entry["configurable"], entry["recursion_limit"])
        for entry in desk.agent.received(thread)
    ]
    assert found == [(SETTINGS, SETTINGS, 77)] * 2


def test_a_caller_s_own_user_id_and_tags_survive_two_resumes(open_desk):
    desk = open_desk("who_asks")
    thread = desk.pause(config={"tags": ["billing"], "configurable": {"user_id": "customer-7"}})
    for _ in range(2):
        answer(desk, desk.item(thread), "yes")
    found = [(each["user_id"], "billing" in each["tags"]) for each in desk.agent.answers(thread)]
    assert found == [("customer-7", True)] * 2
