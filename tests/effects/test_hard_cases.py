"""Threads that show little, or that fail around the approved step."""

import pytest

from tests.effects.steps import APPROVE, REJECT, calling
from tests.effects.test_reading import Asked
from tests.threads.test_changes import Confirmation, url


@pytest.mark.parametrize(
    ("answer", "gate", "effect", "amounts"),
    [
        (APPROVE, "always", "ran", [80]),
        (REJECT, "always", "not_run", []),
        (REJECT, "once", "ran", [80]),
    ],
)
def test_an_agent_that_a_factory_builds_has_effects(open_desk, answer, gate, effect, amounts):
    asked = Asked(open_desk("effects_factory"), calling(gate=gate), context={"needs_review": True})

    shown = asked.answer(answer)

    assert (asked.effects, asked.amounts) == ([effect], amounts)
    assert shown["contradicted"] == (gate == "once")


def test_a_short_reason_that_the_result_happens_to_hold_hides_nothing(open_desk):
    asked = Asked(open_desk("effects"), calling(gate="once"))
    assert asked.answer(REJECT | {"text": "ran"})["contradicted"]
    assert asked.amounts == [80]


def test_a_run_that_fails_before_the_tool_needs_attention_and_can_be_resumed(open_desk, cast):
    asked = Asked(desk := open_desk("effects_fails_on_the_way"), calling())

    shown = asked.answer(APPROVE)

    assert (shown["status"], shown["flagged"], asked.amounts) == ("delivered", True, [])
    assert "may not have been done" in shown["note"]
    resume = url(desk, "resume_run", asked.thread)
    assert resume in cast.admin.client().get(url(desk, "thread", asked.thread)).text
    assert Confirmation(cast.admin, resume).send().status_code == 303
    desk.agent.wait(asked.thread)
    assert asked.amounts == [80]


def test_a_tool_that_fails_after_its_own_question_is_asked_again_only_by_an_admin(open_desk, cast):
    asked = Asked(open_desk("effects"), calling("ask_inside", then="crash"))
    assert asked.answer({"choice": "accept"})["status"] == "failed"

    refused = cast.reviewer.api()("POST", f"/items/{asked.item.pk}/ask-again", {})

    assert (refused.status_code, asked.amounts) == (403, [80])
