"""A Pydantic AI agent with a scripted model. It asks about one store credit after another.

Usage: python -m inbox.demo.credit_agent URL INBOX, with INBOX_TOKEN. It ends when its input closes.
"""

import asyncio
import itertools
import os
import sys
import threading

from pydantic_ai import Agent, ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from inbox.client import AsyncApprovals
from inbox.client.pydantic_ai import InboxApproval

WAIT_SECONDS = 7 * 24 * 60 * 60
PAUSE_SECONDS = 20
CASES = (
    (35, "The parcel came nine days late."),
    (120, "Two of the six chairs were scratched."),
    (15, "The discount code failed at checkout."),
)


def grant_store_credit(order: int, amount: float, reason: str, currency: str = "EUR") -> str:
    """Add credit to the account of the customer who placed an order."""
    return f"Granted {amount:.2f} {currency} on order {order}."


def scripted(order: int, amount: int, reason: str) -> FunctionModel:
    def reply(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
        args = {"order": order, "amount": amount, "reason": reason}
        call = ToolCallPart(grant_store_credit.__name__, args)
        return ModelResponse([call if len(messages) == 1 else TextPart("Done.")])

    return FunctionModel(reply)


async def work(url: str, inbox: str) -> None:
    agent = Agent(capabilities=[InboxApproval(AsyncApprovals(url, inbox, wait=WAIT_SECONDS))])
    agent.tool_plain(requires_approval=True)(grant_store_credit)
    for order, (amount, reason) in enumerate(itertools.cycle(CASES), 5210):
        await agent.run(f"Make up for order {order}.", model=scripted(order, amount, reason))
        await asyncio.sleep(PAUSE_SECONDS)


def _end_with_input() -> None:
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_input, daemon=True).start()
    asyncio.run(work(*sys.argv[1:]))
