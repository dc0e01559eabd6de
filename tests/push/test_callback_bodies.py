import json

import pytest

from reviewqueue.questions.model import RawQuestion
from reviewqueue.sources import callback_bodies, push
from reviewqueue.sources.base import Rejected, Uncertain
from reviewqueue.sources.pushed import Callback, Outgoing, Posed

MLFLOW = callback_bodies.PRESETS["mlflow"]
POSED = Posed("check", RawQuestion("Clear?"))


def outgoing(verdict, text=""):
    return Outgoing("0", "", "reviewer-1", verdict, text, 1, False, "i", {"i": 7})


def result_for(resume, verdict, text=""):
    body = callback_bodies.for_answer(MLFLOW, "t/1", outgoing(verdict, text), POSED, resume)
    return json.loads(body)["custom_inputs"]["background_check_result"]


@pytest.mark.parametrize(
    ("resume", "verdict", "status"),
    [
        ("yes", "accepted", "approved"),
        ("no", "refused", "denied"),
        ({"status": "rejected"}, "refused", "denied"),
        ([{"type": "accept"}], "accepted", "approved"),
        ({"status": "denied"}, "other", "denied"),
        ({"status": "denied"}, "accepted", "denied"),
        ("approved", "refused", "denied"),
        ({"status": "approved"}, "other", "approved"),
        ("approved", "other", "approved"),
    ],
)
def test_the_mlflow_preset_sends_one_of_two_words(resume, verdict, status):
    assert result_for(resume, verdict) == {"status": status, "details": "Decided by reviewer-1"}


@pytest.mark.parametrize("resume", ["Denied", {"status": "rejected"}, False, None, 0, [], {}])
@pytest.mark.parametrize("verdict", ["other", "edited"])
def test_the_mlflow_preset_sends_nothing_for_an_answer_that_is_neither(resume, verdict):
    with pytest.raises(Rejected, match="Nothing was sent"):
        result_for(resume, verdict)


def test_the_mlflow_preset_passes_on_reasons_and_denies_an_ended_thread():
    assert result_for("no", "refused", "On a list")["details"] == "On a list"
    assert result_for({"status": "denied", "details": "AML"}, "other")["details"] == "AML"
    ended = json.loads(callback_bodies.for_ending(MLFLOW, "t/1", outgoing("other"), {"i": POSED}))
    assert ended["custom_inputs"]["thread_id"] == "t/1"
    assert ended["custom_inputs"]["background_check_result"]["status"] == "denied"


def test_retries_start_within_a_second_and_slow_to_five_minutes():
    callback = Callback("", "", deduplicates=True)
    errors = [push._what_next(Uncertain(), callback, n, in_doubt=True) for n in (1, 2, 3, 20)]

    assert [each.retry_after for each in errors] == [1, 2, 4, 300]
