import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from langgraph_sdk import get_sync_client

from inbox.demo import server

PARENT = """
import pathlib, sys
from inbox.demo.server import langgraph_server

with langgraph_server({"names": "./names.py:graph"}, pathlib.Path(sys.argv[1])) as url:
    print(url, flush=True)
    sys.stdin.read()
"""
GRAPH = """
import os
from langgraph.graph import StateGraph

graph = StateGraph(dict).add_node("list", lambda _: {"names": list(os.environ)})
graph.set_entry_point("list")
"""


def stops_listening(url):
    with suppress(ConnectionError):
        for _ in range(600):
            socket.create_connection(("127.0.0.1", urlsplit(url).port)).close()
            time.sleep(0.05)
        return False
    return True


def test_the_server_inherits_no_key_and_ends_when_its_parent_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("EXAMPLE_API_KEY", "not for the server")
    (tmp_path / "names.py").write_text(GRAPH)
    command = [sys.executable, "-c", PARENT, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        url = parent.stdout.readline().decode().strip()
        with get_sync_client(url=url, api_key=None) as client:
            names = client.runs.wait(None, "names", input={"names": []})["names"]
        parent.kill()
    assert "PATH" in names
    assert "EXAMPLE_API_KEY" not in names
    assert stops_listening(url)


def test_a_graph_that_cannot_load_is_named(tmp_path):
    with (
        pytest.raises(server.ServerError, match=r"(?s)stopped while starting.*no_such_module"),
        server.langgraph_server({"lost": "no_such_module:graph"}, tmp_path),
    ):
        pass


def test_a_missing_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "langgraph_api", None)
    with (
        pytest.raises(server.ServerError, match=r"langgraph_api.*\[demo\]"),
        server.langgraph_server({}, tmp_path),
    ):
        pass
