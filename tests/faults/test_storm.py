import pytest

from tests.faults.ledger import OUTSIDER, RACE_NOTICE, Attempt, Ledger
from tests.faults.proxy import Proxy
from tests.faults.site import HURRIED, Site
from tests.faults.storm import Storm, Weather

SQUALL = Weather(
    decisions_per_kill=6,
    threads_at_once=8,
    faulty_reads=0.03,
    faulty_sends=0.5,
    lost_sends=0.08,
    overtaken_sends=0.08,
    latest_arrival=3,
    raced=0.3,
    answered_outside=0.1,
)


def test_every_promise_holds_through_a_small_storm(deployment, tmp_path, copy_migrated):
    copy_migrated(tmp_path / "data/inbox.sqlite3")
    with Proxy(deployment.url) as proxy, Site(tmp_path, seconds=HURRIED) as site:
        storm = Storm(site, deployment, proxy, SQUALL, seed=1)
        ledger = storm.run(decisions=50)
    assert ledger.broken_promises == {}
    assert site.tracebacks() == []
    assert ledger.outcomes["delivered"] >= 25
    assert ledger.effects
    assert storm.kills
    assert storm.staged


@pytest.mark.parametrize(
    ("status", "state", "cause", "reached", "runs", "broken"),
    [
        ("delivered", "delivered", "", ["A?"], 1, []),
        ("delivered", "delivered", "", ["A?", "A?"], 1, ["sent_twice"]),
        ("delivered", "delivered", "", ["A?"], 2, ["sent_twice"]),
        ("delivered", "delivered", "", ["B?"], 1, ["wrong_question_undetected"]),
        ("unknown", "unknown", "No trace.", ["B?"], 1, ["wrong_question_undetected"]),
        ("unknown", "unknown", RACE_NOTICE, ["B?"], 1, []),
        ("delivered", "delivered", "", [], 1, ["untrue"]),
        ("failed", "failed", "", ["A?"], 1, ["untrue"]),
        ("superseded", "not_sent", "", [], 0, ["lost"]),
        ("decided", "waiting", "", [], 0, ["lost"]),
    ],
)
def test_the_judge_sees_each_broken_promise(status, state, cause, reached, runs, broken):
    ledger = Ledger()
    ledger.judge(
        [Attempt("yes", 1, "A?", 202)],
        [
            {
                "id": 1,
                "status": status,
                "resume": "yes",
                "delivery": {"state": state, "cause": cause},
            }
        ],
        [{"asked": asked, "answer": "yes"} for asked in reached],
        [{"kwargs": {"command": {"resume": {"id": "yes"}}}}] * runs,
    )
    assert list(ledger.broken_promises) == broken


@pytest.mark.parametrize(
    ("paid", "outsider_first", "effect", "flagged", "broken"),
    [
        (0, False, "not_run", False, []),
        (1, False, "ran", True, []),
        (1, False, "ran", False, ["contradiction_unflagged"]),
        (0, False, "not_run", True, ["false_alarm"]),
        (1, True, "ran", True, ["false_alarm"]),
        (1, True, None, False, []),
        (0, False, None, False, ["untrue"]),
        (2, False, "ran", True, ["sent_twice"]),
    ],
)
def test_the_judge_sees_each_wrong_effect(paid, outsider_first, effect, flagged, broken):
    ledger, refusal = Ledger(), {"decisions": [{"type": "reject"}]}
    answers = [refusal] + [{"decisions": [OUTSIDER]}] * outsider_first  # Newest first.
    item = {"id": 1, "resume": refusal, "contradicted": flagged, "flagged": flagged}
    ledger.judge_effects(
        [],
        [item | {"parts": [{"args": {}, "effect": effect}], "delivery": {"state": "delivered"}}],
        [{"node": "pay", "answer": {}}] * paid,
        [{"kwargs": {"command": {"resume": {"id": answer}}}} for answer in answers],
    )
    assert list(ledger.broken_promises) == broken
