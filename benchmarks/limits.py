"""Holds a real server to docs/reference/limits.md, under a cap on memory and time. Linux only.

bin/bench limits
"""

import http.client
import itertools
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import django

MB = 1024 * 1024
MEMORY_CAP = 2048 * MB
SECONDS_CAP = 60


def declared_body_over_8_mb(server, deployment):
    # No byte of the body is sent, so only a refusal at once can pass.
    assert _status(server, {"Content-Length": str(8 * MB + 1)}, []) == 413


def chunked_body_over_8_mb(server, deployment):
    # Nor is this one ever finished.
    chunks = [b"%x\r\n%s\r\n" % (size, b" " * size) for size in [MB] * 8 + [1]]
    assert _status(server, {"Transfer-Encoding": "chunked"}, chunks) == 413


def body_over_100_levels(server, deployment):
    for levels in (101, 4 * MB):
        reply = server.http.post("/api/v1/inboxes", content=b"[" * levels + b"]" * levels)
        assert (reply.status_code, "100 levels" in reply.text) == (422, True), reply.text


def markdown_over_256_kb(server, deployment):
    for length, is_rendered in ((1000, True), (256 * 1024, False)):
        _, _, item = _synced(server, deployment, _request({}, "**bold** " + "x" * length))
        page = _page(server, item)
        assert ("<strong>bold</strong>" in page) == is_rendered
        assert page.count("x") >= length  # Folded, but whole.


def payload_just_under_8_mb_of_text(server, deployment):
    _open_and_answer(server, deployment, {"text": "word " * (8 * MB // 5 - 200)})


def payload_just_under_8_mb_of_small_values(server, deployment):
    _open_and_answer(server, deployment, {"rows": [{"id": 1, "a": "b"}] * (8 * MB // 21 - 50)})


def payload_over_8_mb(server, deployment):
    agent, thread, item = _synced(server, deployment, _request({"text": "x" * 8 * MB}))
    assert "larger than 8 MB" in _page(server, item)
    server.api(f"/items/{item['id']}/end-thread", {})
    server.item(item["id"], "dismissed")
    assert (agent.answers(thread), agent.state(thread)["next"]) == ([], [])


def reply_over_64_mb(server, deployment):
    from tests.operations.stand_in import answering
    from tests.rig.desk import eventually

    with answering(200, lambda headers: itertools.repeat(b" " * MB)) as url:
        server.api("/inboxes", {"slug": "endless", "url": url})
        eventually(lambda: "larger than 64 MB" in server.http.get("/inboxes/").text, "the cause")
    assert server.http.get("/readyz").status_code == 200


LIGHT = (
    declared_body_over_8_mb,
    chunked_body_over_8_mb,
    body_over_100_levels,
    markdown_over_256_kb,
    reply_over_64_mb,
)
HEAVY = (
    payload_just_under_8_mb_of_text,
    payload_just_under_8_mb_of_small_values,
    payload_over_8_mb,
)


def _status(server, headers, chunks):
    url = server.http.base_url
    connection = http.client.HTTPConnection(url.host, url.port, timeout=SECONDS_CAP)
    try:
        connection.request("POST", "/api/v1/inboxes", chunks, headers)
        return connection.getresponse().status
    finally:
        connection.close()


def _request(args, description=""):
    from tests.rig.cast import human_interrupt

    return human_interrupt(args=args, description=description)


def _synced(server, deployment, payload):
    agent = deployment.assistant("ask")
    thread = agent.pause({"payload": payload})
    server.api("/inboxes", {"slug": agent.id, "url": agent.url, "graph": agent.id})
    return agent, thread, server.open_item(thread)


def _page(server, item):
    page = server.http.get(f"/items/{item['id']}/")
    assert page.status_code == 200
    return page.text


def _open_and_answer(server, deployment, args):
    agent, thread, item = _synced(server, deployment, _request(args))
    assert item["parts"][0]["args"] == args
    reply = server.http.post(f"/items/{item['id']}/answer/", data=_accepting(_page(server, item)))
    assert reply.status_code in (302, 303), reply.status_code
    server.item(item["id"], "delivered")
    [[answer]] = agent.answers(thread)
    assert answer["type"] == "accept"


def _accepting(page):
    """What a browser posts on Accept, while no argument is being edited."""
    hidden = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page)
    return dict(hidden) | {"send": re.search(r'name="send" value="([^"]*)"', page)[1]}


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.operations.installation import Installation
    from tests.rig.deployment import Deployment, start_deployment

    with tempfile.TemporaryDirectory() as folder, start_deployment(Path(folder, "agents")) as url:
        installation = Installation(Path(folder, "inbox"))
        with installation.serve(token=installation.admin_token()) as server:
            server.cap_memory(MEMORY_CAP)
            server.sign_in()
            slowest = max(_measure(check, server, Deployment(url)) for check in LIGHT + HEAVY)
    return f"A check took more than {SECONDS_CAP} s." if slowest > SECONDS_CAP else None


def _measure(check, server, deployment):
    started, cpu = time.monotonic(), _cpu_seconds(server)
    check(server, deployment)
    seconds, cpu = time.monotonic() - started, _cpu_seconds(server) - cpu
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]
    spent = f"{seconds:6.1f} s{cpu:6.1f} s of the inbox's CPU"
    print(f"{check.__name__:42}{spent}   peak so far {int(peak) // 1024} MB", flush=True)
    return seconds


def _cpu_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    sys.exit(main())
