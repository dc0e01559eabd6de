"""The real Pydantic AI with a scripted model, judged by what the tool received."""

import asyncio
import itertools
import json
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from inbox.client import AsyncApprovals
from reviewqueue.questions.model import InvalidAnswer
from tests.client.adapters.outcomes import REFUSE, answer_together, outcomes, parts
from tests.client.adapters.snippets import run_snippet
from tests.effects.steps import APPROVE, EDIT, shown


def scripted(*calls):
    """Makes the calls, and then repeats all that it was told."""
    from pydantic_ai import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import DeltaToolCall, FunctionModel

    def told(messages):
        return "\n".join(str(part.content) for part in messages[-1].parts)

    def reply(messages, info):
        if len(messages) > 1:
            return ModelResponse([TextPart(told(messages))])
        return ModelResponse([ToolCallPart(name, args) for name, args in calls])

    async def stream(messages, info):
        deltas = (DeltaToolCall(name, json.dumps(args)) for name, args in calls)
        yield told(messages) if len(messages) > 1 else dict(enumerate(deltas))

    return FunctionModel(reply, stream_function=stream)


def paying(*amounts):
    return scripted(*(("pay", {"amount": each, "to": "depot"}) for each in amounts))


def agent_with(approvals, model, *functions, **options):
    from pydantic_ai import Agent, Tool

    from inbox.client.pydantic_ai import InboxApproval

    tools = [Tool(each, requires_approval=True) for each in functions]
    capabilities = [InboxApproval(approvals)] if approvals else []
    return Agent(model, tools=tools, capabilities=capabilities, **options)


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    def pay(amount: int, to: str, currency: str = "EUR"):
        paid.append((amount, to, currency))
        if amount > 1000:
            raise RuntimeError("The bank is down.")
        return "Paid."

    return pay


def test_the_snippet_runs_what_was_approved_or_edited_and_nothing_else(desk, approvals, paid):
    names = {"model": paying(10, 20, 30), "send_money": lambda *args: paid.append(args) or "Paid."}
    finished = desk.meanwhile(run_snippet, desk, "Pydantic AI", **names)
    with pytest.raises(InvalidAnswer, match="amount"):
        desk.decide(desk.asked(), {"choice": "edit", "args": {"amount": "a lot"}})
    answer_together(desk, APPROVE, EDIT, REFUSE)
    told = finished()["result"].output

    assert sorted(paid) == [(8, "depot"), (10, "depot")]
    assert "amount from 20 to 8" in told
    assert "Paid already." in told
    assert outcomes(desk) == ["ran", "ran", "not_run"]
    assert parts(desk)[0]["description"] == "Pay a supplier."


def test_a_streamed_run_shows_validated_arguments_and_reports_an_error(desk, approvals, pay, paid):
    async def stream():
        async with agent_with(approvals, paying("5000"), pay).run_stream("Go") as result:
            await result.get_output()

    finished = desk.meanwhile(asyncio.run, stream())
    desk.answer(APPROVE)
    with pytest.raises(RuntimeError, match="bank is down"):
        finished()

    assert parts(desk)[0]["args"] == {"amount": 5000, "to": "depot", "currency": "EUR"}
    assert (paid, outcomes(desk)) == ([(5000, "depot", "EUR")], ["errored"])


def test_a_stream_that_ended_on_a_call_shows_it_raw_and_resumes_once(desk, approvals, pay, paid):
    from pydantic_ai import DeferredToolRequests

    from inbox.client.pydantic_ai import InboxApproval

    agent = agent_with(None, paying("80"), pay, output_type=[str, DeferredToolRequests])
    review = InboxApproval(approvals)

    async def resume_twice():
        async with agent.run_stream("Go") as ended:
            requests = await ended.get_output()
        results = await review.resolve(requests, conversation_id=ended.conversation_id)
        options = {"deferred_tool_results": results, "capabilities": [review]}
        return [await agent.run(message_history=ended.all_messages(), **options) for _ in "ab"]

    finished = desk.meanwhile(asyncio.run, resume_twice())
    assert "has not validated them" in json.dumps(shown(desk.cast, desk.asked()))
    desk.answer(APPROVE)
    first, second = finished()

    assert parts(desk)[0]["args"] == {"amount": "80", "to": "depot"}
    assert (paid, outcomes(desk)) == ([(80, "depot", "EUR")], ["ran"])
    assert (first.output, "has been used" in second.output) == ("Paid.", True)


def test_a_tool_never_gets_other_values_than_were_approved(desk, approvals, paid):
    rates = itertools.count(2)

    class Refund(BaseModel):
        amount: int

    def convert(amount: Annotated[int, AfterValidator(lambda given: given * next(rates))]):
        paid.append(amount)

    def refund(what: Refund):
        paid.append(what.amount)

    model = scripted(("convert", {"amount": 1}), *(("refund", {"amount": n}) for n in (1, 2)))
    finished = desk.meanwhile(agent_with(approvals, model, convert, refund).run_sync, "Go")
    edits = [{"choice": "edit", "args": {"what": {"amount": each}}} for each in (7, "a lot")]
    answer_together(desk, APPROVE, *edits)

    assert "changed its arguments after they were approved" in finished().output
    assert (paid, outcomes(desk)) == ([7], ["not_run!", "ran", "not_run!"])


def test_an_edit_changes_no_other_value(desk, approvals, paid):
    class Account(BaseModel):
        number: int
        pin: SecretStr

    def pay(amount: int, pin: SecretStr, slip: bytes, payer: Annotated[str, Field(alias="from")]):
        paid.append((amount, pin.get_secret_value(), slip, payer))

    def close(account: Account):
        paid.append((account.number, account.pin.get_secret_value()))

    def merge(accounts: list[Account]):
        paid.append(accounts)

    account, seen = {"number": 1, "pin": "1234"}, {"number": 2, "pin": "**********"}
    payment = {"amount": 20, "pin": "1234", "slip": "paper", "from": "us"}
    model = scripted(("pay", payment), ("close", account), ("merge", {"accounts": [account]}))
    finished = desk.meanwhile(agent_with(approvals, model, pay, close, merge).run_sync, "Go")
    edits = ({"amount": 8}, {"account": seen}, {"accounts": [seen]})
    answer_together(desk, *({"choice": "edit", "args": each} for each in edits))

    assert "would replace a secret" in finished().output
    assert sorted(paid) == [(2, "1234"), (8, "1234", b"paper", "us")]
    assert outcomes(desk) == ["ran", "ran", "not_run!"]


def test_without_an_answer_the_model_is_told_why_and_nothing_runs(desk, pay, paid):
    for token, told in ((desk.token, "awaits approval at"), ("wrong", "HTTP 401")):
        hasty = AsyncApprovals(desk.url, desk.inbox.slug, token=token, wait=0)
        assert told in desk.meanwhile(agent_with(hasty, paying(80), pay).run_sync, "Go")().output
    assert paid == []
