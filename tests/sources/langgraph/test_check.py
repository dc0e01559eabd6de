"""Checking a connection names the cause of a failure."""

import socket

import pytest

from reviewqueue.sources.base import SourceError
from tests.sources.stub import not_listening, reply

ASSISTANT = "0b9c7c0e-5a55-4c0e-9c4e-3d1f0f6f7a10"


def deployment(request):
    known = {
        "/assistants/search": [{"graph_id": name} for name in ("refund", "pay", "pay")],
        f"/assistants/{ASSISTANT}": {"graph_id": "pay"},
        "/threads/search": [],
    }
    return reply(known[request.path]) if request.path in known else reply({"detail": "No"}, 404)


@pytest.mark.parametrize("graph", ["", "pay", ASSISTANT])
def test_a_good_connection_gives_the_graphs(serve, connect, graph):
    assert connect(serve(deployment).url, graph=graph).check() == ["pay", "refund"]


@pytest.mark.parametrize("graph", ["pya", ASSISTANT.replace("0", "1")])
def test_no_such_graph(serve, connect, graph):
    with pytest.raises(SourceError, match=f"no graph or assistant “{graph}”.*: pay, refund"):
        connect(serve(deployment).url, graph=graph).check()


def test_a_graph_is_found_behind_many_assistants(serve, connect):
    rows = [{"graph_id": "refund"}] * 250 + [{"graph_id": "pay"}]

    def paged(request):
        query = request.json()
        listed = rows if request.path == "/assistants/search" else []
        return reply(listed[query["offset"] :][: query["limit"]])

    assert connect(serve(paged).url, graph="pay").check() == ["pay", "refund"]


def test_nothing_is_listening(connect):
    with not_listening() as url, pytest.raises(SourceError, match="nothing is listening"):
        connect(url).check()


def test_an_unknown_host(connect, monkeypatch):
    def unknown(*arguments, **options):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    with pytest.raises(SourceError, match="unreachable: its host name was not found"):
        connect("http://agents.invalid").check()


@pytest.mark.parametrize("refused", ["/assistants", "/threads"])
def test_a_refused_key(serve, connect, refused):
    def guarded(request):
        return reply({}, 403) if request.path.startswith(refused) else deployment(request)

    with pytest.raises(SourceError, match="refused the API key"):
        connect(serve(guarded).url).check()


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(reply(b"<html>Welcome</html>", 200, "text/html"), id="a site"),
        pytest.param(reply(b"<html>Not allowed</html>", 405, "text/html"), id="static files"),
        pytest.param(reply({"detail": "Not Found"}, 404), id="another API"),
        pytest.param(reply({"ok": True}), id="an API that takes anything"),
        pytest.param(reply([{"id": 1}]), id="another list"),
    ],
)
def test_not_a_langgraph_server(serve, connect, answer):
    with pytest.raises(SourceError, match="not a LangGraph server"):
        connect(serve(answer).url).check()
