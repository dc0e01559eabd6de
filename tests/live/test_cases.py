"""Every payload case, from a real graph's interrupt() to the value that it received."""

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import rules
from reviewqueue.lib import jsontext
from tests.questions.cases import CASES


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_graph_receives_the_value_that_it_waits_for(case, open_desk):
    desk = open_desk("ask")
    thread = desk.pause({"payload": case.payload, "response_schema": case.response_schema})
    if case.rule:
        rules.save(OPERATOR, desk.inbox, case.rule)

    desk.decide(desk.item(thread), *case.answers)
    desk.deliver()

    [received] = desk.agent.answers(thread)
    assert any(jsontext.same(received, value) for value in case.accepted), received
    assert [item.status for item in desk.items(thread, status=None)] == ["delivered"]
