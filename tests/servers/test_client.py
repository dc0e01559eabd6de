"""The Python client in the process of an older LangGraph, whose interrupt ids repeat."""

import subprocess

import pytest

from tests.client.pushed import PushDesk
from tests.rig.deployment import ROOT
from tests.rig.desk import WAIT_SECONDS
from tests.servers.installing import python_environment

AGENT = """
import sys
from langgraph.checkpoint.memory import InMemorySaver
from inbox.client import Client
from tests.client.graphs import in_turn, twice

graph = in_turn(("child", in_turn(twice).compile()), twice).compile(InMemorySaver())
client = Client(sys.argv[1], "rebookings", token=sys.argv[2])
print(*client.run(graph, {}, {"configurable": {"thread_id": "1"}})["got"])
"""


@pytest.mark.row("The Python client")
def test_a_question_asked_again_under_the_same_id_gets_its_own_answer(server, cast, site, worker):
    if server != "langgraph-1.0":
        pytest.skip("The client needs no server. This one is here for its library.")
    with PushDesk(cast, site) as desk:
        command = [python_environment(server), "-c", AGENT, site, desk.token]
        output = desk.meanwhile(subprocess.check_output, command, cwd=ROOT, timeout=WAIT_SECONDS)
        for choice in ("yes", "no", "no", "yes"):
            desk.answer({"choice": choice})
        assert output() == b"yes no no yes\n"
