import json
import logging
import re
import sqlite3
import threading
from contextlib import closing

from inbox import logs
from tests.operations.installation import PASSWORD
from tests.operations.stand_in import answering
from tests.rig.desk import eventually


def test_a_server_that_meets_failures_logs_them_without_secrets_or_payloads(installed, deployment):
    installed.set(METRICS_TOKEN="SECRET-metrics")
    credentials = {"api_key": "SECRET-key", "headers": {"X-Tenant": "SECRET-header"}}
    agent = deployment.assistant("ask")
    thread = agent.pause({"payload": {"card": "SECRET-payload"}})
    echo = answering(500, lambda headers: [json.dumps({"detail": str(headers)}).encode()])
    with installed.serve(token=installed.token) as server, echo as echo_url:
        server.api("/inboxes", {"slug": "echo", "url": echo_url, **credentials})
        server.api("/inboxes", {"slug": "ask", "url": agent.url, "graph": agent.id, **credentials})
        item = server.open_item(thread)["id"]
        server.api(f"/items/{item}/decision", {"answers": [{"choice": "submit", "value": "boom"}]})
        server.item(item, "failed")
        eventually(lambda: "echo cannot be synced" in server.log.read_text())
        server.submit("/login/", username="SECRET-typed-as-a-name", password="SECRET-password")
        server.sign_in()
        session = server.http.cookies["review_inbox_session"]

        with closing(sqlite3.connect(installed.data / "inbox.sqlite3")) as database, database:
            # A ValueError from this quotes the payload, as a bug's message might.
            database.execute("UPDATE reviewqueue_itemcontent SET kind = payload, question = ''")
            database.execute("ALTER TABLE accounts_link RENAME TO away")
            database.execute("ALTER TABLE reviewqueue_inbox RENAME COLUMN paused TO away")
        failed = [
            server.http.get("/welcome/SECRET-link/"),
            server.http.post("/hooks/1/SECRET-hook", json={"thread_id": "SECRET-body"}),
            server.http.get("/?q=SECRET-search", follow_redirects=True),
            server.http.get("/metrics", headers={"Authorization": "Bearer SECRET-metrics"}),
        ]
        assert [reply.status_code for reply in failed] == [503] * 4
        with closing(sqlite3.connect(installed.data / "inbox.sqlite3")) as database, database:
            database.execute("ALTER TABLE reviewqueue_inbox RENAME COLUMN away TO paused")
        assert server.http.get(f"/items/{item}/").status_code == 500
        assert server.http.get(f"/api/v1/items/{item}").status_code == 500
        server.stop()

    log = server.log.read_text()
    for reported in ("needs a person", "/hooks/", "/welcome/", "Internal Server Error", ".py"):
        assert reported in log
    keys = [file.read_text().strip() for file in installed.data.glob("*.key")]
    secrets = ["SECRET-", "boom", installed.token, session, PASSWORD, *keys]
    assert re.findall("|".join(map(re.escape, secrets)), log) == []


def test_a_thread_that_dies_is_logged_without_its_message(caplog, monkeypatch):
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    logs.catch_thread_errors()
    thread = threading.Thread(target=int, args=["SECRET-payload"])
    with caplog.at_level(logging.ERROR):
        thread.start()
        thread.join()
    [line] = map(logs.WithoutContents().format, caplog.records)
    assert line.endswith("ValueError")
    assert "SECRET" not in line
