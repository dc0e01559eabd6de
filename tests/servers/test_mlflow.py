"""The /invocations preset, against MLflow's own agent server."""

import httpx
import pytest

from inbox.demo.server import free_port
from reviewqueue.decisions.decide import end_thread
from tests.push.agents import NO, YES, open_push_desk, status_of
from tests.servers.installing import python_environment
from tests.servers.starting import _running

CHECK = "Has this customer passed the background check? (yes/no)"


def form_of(*statuses):
    fields = {"status": {"enum": list(statuses)}, "details": {"type": "string"}}
    return {"type": "object", "properties": fields, "required": ["status"]}


@pytest.fixture(scope="module")
def agent_url(tmp_path_factory):
    port, app = free_port(), "tests.servers.mlflow_app:app"
    command = [python_environment("mlflow"), "-m", "uvicorn", app, f"--port={port}"]
    folder = tmp_path_factory.mktemp("mlflow")
    with _running(command, folder, port, MLFLOW_DISABLE_TELEMETRY="true") as url:
        yield url


@pytest.fixture
def desk(cast, agent_url):
    return open_push_desk(cast, callback_url=f"{agent_url}/invocations", callback_preset="mlflow")


@pytest.fixture
def acted(agent_url):
    return lambda thread_id: httpx.get(f"{agent_url}/acted", trust_env=False).json().get(thread_id)


@pytest.mark.row("An approval and a refusal take their paths")
def test_the_agent_takes_the_path_that_was_chosen(desk, acted):
    desk.decide(desk.agent.ask("passed/1", CHECK), YES)
    desk.decide(desk.agent.ask("failed", CHECK), NO)
    form = desk.agent.ask("form", "Result?", response_schema=form_of("approved", "denied"))
    desk.decide(form, {"choice": "submit", "value": {"status": "denied", "details": "On a list"}})
    desk.deliver()

    assert acted("passed/1") == [["CONFIRM", "Decided by reviewer-1"]]
    assert acted("failed") == [["DENIED", "Decided by reviewer-1"]]
    assert (acted("form"), status_of(form)) == ([["DENIED", "On a list"]], "delivered")


@pytest.mark.row("Nothing but an approval lets the agent go ahead")
def test_an_ended_thread_is_denied_and_an_unclear_answer_is_not_sent(desk, cast, acted):
    end_thread(cast.reviewer.actor, desk.agent.ask("ended", CHECK).pk, None)
    unclear = desk.agent.ask("unclear", "Result?", response_schema=form_of("clear", "rejected"))
    desk.decide(unclear, {"choice": "submit", "value": {"status": "rejected"}})
    desk.deliver()

    assert acted("ended") == [["DENIED", "Ended without an answer by reviewer-1"]]
    assert (acted("unclear"), status_of(unclear)) == (None, "failed")


@pytest.mark.row("An answer is not sent again after an error")
def test_an_agent_that_fails_after_acting_is_not_called_again(desk, acted):
    item = desk.agent.ask("raises", CHECK)
    desk.decide(item, YES)
    desk.deliver()
    desk.visit()

    assert (len(acted("raises")), status_of(item)) == (1, "unknown")
