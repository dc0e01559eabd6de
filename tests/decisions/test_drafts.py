import pytest

from reviewqueue.core.locks import lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions.decide import decide
from reviewqueue.decisions.drafts import draft_for
from reviewqueue.questions.model import Answer, RawQuestion
from reviewqueue.sources.base import PendingInterrupt, Snapshot
from reviewqueue.sync import mirror
from tests.rig.cast import human_interrupt, settle


def calls(*pairs):
    return [human_interrupt(name, {"amount": amount})[0] for name, amount in pairs]


@pytest.mark.parametrize(
    ("before", "after", "offered"),
    [
        (calls(("pay", 1), ("refund", 2)), calls(("pay", 3), ("refund", 2)), True),
        (calls(("pay", 1), ("refund", 2)), calls(("refund", 2), ("pay", 1)), False),
        (calls(("pay", 1), ("pay", 2)), calls(("pay", 2), ("pay", 1)), False),
    ],
)
def test_a_reworded_question_gets_a_draft_only_for_the_same_calls(
    cast, make_item, before, after, offered
):
    item = make_item(before)
    answers = [Answer("edit", args={"amount": 5}), Answer("accept")]
    decision = decide(cast.reviewer.actor, item.pk, answers, None)
    settle(decision.deliveries.get(), "not_sent")
    pending = PendingInterrupt("other", RawQuestion(after, None, "ask"), item.interrupt_id, "ask")
    snapshot = Snapshot(item.thread.key, (), busy=False, checkpoint_id="1", pending=(pending,))
    with write_transaction():
        mirror.apply(lock_thread(item.thread_id), snapshot)

    assert bool(draft_for(item.thread.items.exclude(pk=item.pk).get())) == offered
