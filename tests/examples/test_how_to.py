"""The snippets of docs/how-to/using-examples.md, as they are written there."""

import re
import runpy
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import reasons
from tests.examples.steps import answer, edit, examples, fields

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/how-to/using-examples.md").read_text()
[COMMAND] = re.findall(r"```sh\n(.*?)\n```", PAGE, re.S)
MAKE_CASES, TEST, FEW_SHOT = re.findall(r"```python\n(.*?)```", PAGE, re.S)

# Its model pays what it is asked to, unless its prompt has a correction for that request.
MY_AGENT = """
import json

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool

from inbox.demo.scripted import ScriptedModel


class Model(ScriptedModel):
    def _generate(self, messages, *args, **kwargs):
        prompt = "".join(each.text for each in messages if each.type == "system")
        taught = [json.loads(line) for line in prompt.splitlines() if line.startswith("{")]
        request = messages[-1].text
        wanted = {each["request"]: each["final_args"] for each in taught}
        call = wanted.get(request, {"amount": int(request.split()[1])})
        self.plan = lambda _: [{"name": "pay", "args": call}] if call else []
        return super()._generate(messages)


@tool(description="Pays.")
def pay(amount: int):
    raise AssertionError("A reviewed tool ran.")


model, tools = Model(), [pay]
agent = create_agent(model, tools, middleware=[HumanInTheLoopMiddleware({"pay": True})])
"""


def test_the_agent_fails_its_corrections_until_they_are_in_its_prompt(
    cast, open_desk, cli, tmp_path, monkeypatch
):
    desk = open_desk("middleware")
    reasons.save(OPERATOR, desk.inbox, {"refusing": ["Already paid"], "editing": ["Too much"]})
    reviews = {
        100: ({"choice": "approve"}, ""),
        800: (edit(amount=750), "Too much"),
        300: ({"choice": "reject"}, "Already paid"),
    }
    threads = []
    for amount, (given, label) in reviews.items():
        calls = [{"name": "pay", "args": {"amount": amount}}]
        request = {
            "type": "human",
            "content": f"Pay {amount}",
            "additional_kwargs": {"script": calls},
        }
        threads.append(desk.pause({"messages": [request], "tool_calls": calls}))
        answer(cast.reviewer, desk.item(threads[-1]), given, reason_label=label)
    desk.deliver()
    assert [desk.agent.answers(each) for each in threads] == [
        [{"amount": 100}],
        [{"amount": 750}],
        [],
    ]
    found = examples(cast.reviewer)
    assert fields(found, "effect") == [("ran",), ("ran",), ("not_run",)]
    assert all(each["run_id"] for each in found)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AGENT_URL", desk.agent.url)

    _, *arguments, _, file = shlex.split(COMMAND.replace("payments", desk.inbox.slug))
    Path(file).write_text(cli.run(*arguments))
    Path("make_cases.py").write_text(MAKE_CASES)
    runpy.run_path("make_cases.py")
    Path("test_reviews.py").write_text(TEST)
    before, after = failures(MY_AGENT, monkeypatch), failures(MY_AGENT + FEW_SHOT, monkeypatch)

    assert before == [None, "Too much", "Already paid"]
    assert after == [None, None, None]


def failures(source, monkeypatch):
    """Each case's message. A pytest of its own would spend seconds importing LangChain again."""
    Path("my_agent.py").write_text(source)
    monkeypatch.setitem(sys.modules, "my_agent", SimpleNamespace(**runpy.run_path("my_agent.py")))
    module, found = runpy.run_path("test_reviews.py"), []
    for case in module["CASES"]:
        try:
            found.append(module["test_it_proposes_what_reviewers_wanted"](case))
        except AssertionError as failure:
            found.append(str(failure))
    return found
