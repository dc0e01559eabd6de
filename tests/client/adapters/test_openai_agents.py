"""The real OpenAI Agents SDK with a scripted model, judged by what the tool received."""

import asyncio

import pytest

from inbox.client import AsyncApprovals
from tests.client.adapters.outcomes import REFUSE, answer_together, outcomes, parts
from tests.client.adapters.snippets import run_snippet
from tests.effects.steps import APPROVE


def repeating(call):
    from agents.testing import assistant_message

    return [assistant_message("\n".join(str(each.get("output", "")) for each in call.input))]


def scripted(*calls):
    """Makes the calls, and then repeats all that it was told."""
    from agents.testing import ModelStep, ScriptedModel

    return ScriptedModel([calls, *[ModelStep.respond(repeating)] * 3])


def payments(*amounts):
    from agents.testing import function_call

    return [function_call("pay", {"amount": n, "to": "depot"}, call_id=f"c{n}") for n in amounts]


def payer(paid, *calls, tools=()):
    from agents import Agent, function_tool

    @function_tool(needs_approval=True)
    def pay(amount: int, to: str):
        paid.append(amount)
        if amount > 1000:
            raise RuntimeError("The bank is down.")
        return "Paid."

    return Agent(name="Payer", model=scripted(*calls), tools=[pay, *tools])


def start(desk, *args, **options):
    from inbox.client.openai_agents import run

    return desk.meanwhile(asyncio.run, run(*args, **options))


def test_the_snippet_runs_what_was_approved_and_offers_no_edit(desk, approvals):
    paid = []
    names = {"model": scripted(*payments(10, 20)), "send_money": lambda *args: paid.append(args)}
    finished = desk.meanwhile(run_snippet, desk, "OpenAI Agents SDK", **names)
    answer_together(desk, APPROVE, REFUSE)

    assert "Paid already." in finished()["result"].final_output
    assert (paid, outcomes(desk)) == ([(10, "depot")], ["ran", "not_run"])
    first = parts(desk)[0]
    assert [choice["id"] for choice in first["choices"]] == ["approve", "reject"]
    assert first["description"] == "Pay a supplier."


def test_a_saved_state_takes_a_late_answer_and_runs_its_tool_only_once(desk, approvals):
    from agents import RunState

    paid = []
    agent = payer(paid, *payments(80))
    paused = start(desk, AsyncApprovals(desk.url, desk.inbox.slug, wait=0), agent, "Go")()
    assert (len(paused.interruptions), paid) == (1, [])
    saved = paused.to_state().to_string()
    desk.answer(APPROVE)
    states = [desk.meanwhile(asyncio.run, RunState.from_string(agent, saved))() for _ in "ab"]
    told = [start(desk, approvals, agent, state)().final_output for state in states]

    assert (paid, outcomes(desk)) == ([80], ["ran"])
    assert ("Paid." in told[0], "Another call has spent" in told[1]) == (True, True)


def test_a_streamed_run_reports_errors_and_keeps_the_callers_hooks(desk, approvals):
    from agents import RunConfig, RunHooks

    paid, seen, events = [], [], []

    class Hooks(RunHooks):
        async def on_tool_start(self, *args):
            seen.append("start")

        async def on_tool_end(self, *args):
            seen.append("end")

    config = RunConfig(tool_error_formatter=lambda failure: "Try tomorrow.")
    options = {"hooks": Hooks(), "run_config": config, "on_event": events.append}
    finished = start(desk, approvals, payer(paid, *payments(5000)), "Go", **options)
    desk.answer(APPROVE)

    assert "Try tomorrow." in finished().final_output
    assert (paid, outcomes(desk), seen) == ([5000], ["errored"], ["start", "end"])
    assert "tool_output" in {getattr(each, "name", "") for each in events}


def test_a_shell_call_is_shown_with_its_commands(desk, approvals):
    from agents import ShellTool

    ran, action = [], {"commands": ["rm old.log"]}
    shell = ShellTool(
        executor=lambda request: ran.extend(request.data.action.commands) or "Done.",
        needs_approval=True,
    )
    call = {"type": "shell_call", "id": "s", "call_id": "s", "status": "completed"}
    finished = start(desk, approvals, payer([], call | {"action": action}, tools=[shell]), "Go")
    desk.answer(APPROVE)
    finished()

    assert parts(desk)[0]["args"]["action"]["commands"] == ran == action["commands"]
    assert outcomes(desk) == ["ran"]


def test_a_tool_is_reported_although_the_model_then_fails(desk, approvals):
    from agents.testing import ScriptedModel

    agent = payer([]).clone(model=ScriptedModel([payments(80), ConnectionError("No model.")]))
    finished = start(desk, approvals, agent, "Go")
    desk.answer(APPROVE)
    with pytest.raises(ConnectionError):
        finished()

    assert outcomes(desk) == ["ran"]


def test_with_a_wrong_token_the_model_is_told_why_and_nothing_runs(desk):
    paid, wrong = [], AsyncApprovals(desk.url, desk.inbox.slug, token="wrong")
    assert "HTTP 401" in start(desk, wrong, payer(paid, *payments(80)), "Go")().final_output
    assert paid == []
