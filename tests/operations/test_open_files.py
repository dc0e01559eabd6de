"""A real server with few files to open."""

import os
import resource
import socket
from contextlib import ExitStack, closing

import httpx

from tests.rig.desk import eventually

SOFT, HARD = 64, 128
LIMITED = f"""
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, ({SOFT}, {HARD}))
from inbox.cli import main
raise SystemExit(main())
"""


def test_streams_are_refused_first_then_waits_and_pages_never(installed):
    installed.command = [installed.command[0], "-c", LIMITED]
    with installed.serve(token=installed.token) as server, ExitStack() as held:
        server.sign_in()
        assert resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE) == (HARD, HARD)
        server.api("/inboxes", {"slug": "desk", "kind": "push"})
        token = server.api("/inboxes/desk/agents", {"name": "agent"})["token"]
        url, agent = server.http.base_url, {"Authorization": f"Bearer {token}"}
        question = {"key": "a", "payload": "Ship it? (yes/no)"}
        item = server.http.post("/api/v1/inboxes/desk/items", json=question, headers=agent).json()
        many = httpx.Client(
            base_url=url, cookies=server.http.cookies, trust_env=False, limits=httpx.Limits()
        )
        held.enter_context(many)

        def stream():
            reply = many.send(many.build_request("GET", "/stream/"), stream=True)
            return held.enter_context(closing(reply)).status_code

        def wait():
            path = f"/api/v1/inboxes/desk/items/{item['id']}/answer?wait=0.05"
            return server.http.get(path, headers=agent)

        assert stream() == 200
        for _ in range(HARD // 2 - len(os.listdir(f"/proc/{server.process.pid}/fd"))):
            stream()
        eventually(lambda: stream() == 503, "a stream to be refused")
        assert wait().json()["status"] == "open"

        for _ in range(HARD * 4 // 5 - len(os.listdir(f"/proc/{server.process.pid}/fd"))):
            held.enter_context(socket.create_connection((url.host, url.port)))
        eventually(lambda: wait().headers.get("Retry-After") == "5", "a wait to be refused")
        page = server.http.get("/?inbox=all")
        assert (page.status_code, page.headers["Connection"]) == (200, "close")
        server.api(f"/items/{item['id']}/decision", {"answers": [{"choice": "yes"}]})
        server.item(item["id"], "delivered")
        assert wait().json()["resume"] == "yes"

        held.close()

        def has_room():
            with server.http.stream("GET", "/stream/") as reply:
                return reply.status_code == 200

        eventually(has_room, "streams to be let in again")
        assert server.log.read_text() == ""
