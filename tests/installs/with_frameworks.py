"""The snippets of docs/start/connect.md, on the light wheel with each newest framework."""

import subprocess

import pytest

from tests.client.adapters.outcomes import outcomes
from tests.client.adapters.snippets import snippet
from tests.client.pushed import PushDesk
from tests.effects.steps import APPROVE
from tests.installs.light import install_light

SEND_MONEY = "def send_money(amount, to): print('Sent', amount, to)\n"
OPENAI = """
from agents.testing import ScriptedModel, assistant_message, function_call
call = function_call("pay", {"amount": 80, "to": "depot"}, call_id="call_1")
model = ScriptedModel([[call], [assistant_message("Done.")]])
"""
PYDANTIC = """
from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
replies = iter([ToolCallPart("pay", {"amount": 80, "to": "depot"}), TextPart("Done.")])
model = FunctionModel(lambda messages, info: ModelResponse([next(replies)]))
"""
QUIET = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}


@pytest.mark.parametrize(
    ("extra", "heading", "model"),
    [
        ("openai-agents", "OpenAI Agents SDK", OPENAI),
        ("pydantic-ai", "Pydantic AI", PYDANTIC),
        ("", "Plain Python", ""),
    ],
    ids=["openai-agents", "pydantic-ai", "no-extra"],
)
def test_a_snippet_runs_its_approved_tool(cast, site, worker, tmp_path, extra, heading, model):
    python = install_light(tmp_path, extra)
    with PushDesk(cast, site) as desk:
        command = [python, "-I", "-c", SEND_MONEY + model + snippet(heading, site, desk.inbox.slug)]
        environment = QUIET | {"INBOX_TOKEN": desk.token, "HOME": str(tmp_path)}
        finished = desk.meanwhile(subprocess.check_output, command, env=environment, text=True)
        desk.answer(APPROVE)

        assert (finished(), outcomes(desk)) == ("Sent 80 depot\n", ["ran"])
