"""A reply gives an item's outcome from before or after a change, and never half of each."""

import itertools
from functools import partial

import pytest
from django.db import connection

from reviewqueue.core.access import OPERATOR
from reviewqueue.privacy import erasure
from tests.effects.conftest import PAYMENT
from tests.effects.steps import REJECT, shown

OUTCOME = ("status", "note", "contradicted", "flagged", "delivery", "resume", "verdict")
CHANGES = {
    "taken back": lambda pushed, cast: cast.reviewer.api()(
        "DELETE", f"/items/{pushed.item.pk}/decision"
    ),
    "delivered": lambda pushed, cast: pushed.desk.deliver(),
    "contradicted": lambda pushed, cast: pushed.report("ran"),
    "erased": lambda pushed, cast: erasure.erase(OPERATOR, pushed.item.pk),
}


class Interrupting:
    """Makes a change just before one of a request's reads, as another process could."""

    def __init__(self, number, change):
        self.number, self.change, self.reads = number, change, itertools.count()
        self.happened = False

    def __call__(self, execute, sql, *arguments):
        if sql.startswith("SELECT") and next(self.reads) == self.number:
            self.happened = True
            self.change()
        return execute(sql, *arguments)


def outcome(item):
    effects = [(part["effect"], part["contradiction"]) for part in item["parts"] if part["effect"]]
    return {name: item[name] for name in OUTCOME if name in item} | {"effects": effects}


@pytest.mark.parametrize("change", CHANGES)
def test_whichever_read_the_change_comes_before(change, pushed, cast):
    call = cast.admin.api()
    for number in itertools.count():
        pushed.item = item = pushed.agent.ask(f"pay-{number}", PAYMENT)
        pushed.desk.decide(item, REJECT)
        if change in ("contradicted", "erased"):
            pushed.desk.deliver()
        before = outcome(shown(cast, item))
        interrupting = Interrupting(number, partial(CHANGES[change], pushed, cast))

        with connection.execute_wrapper(interrupting):
            during = outcome(call("GET", f"/items/{item.pk}").json())

        if not interrupting.happened:
            break
        after = outcome(shown(cast, item))
        assert before != after
        assert during in (before, after)
    assert number > 3
