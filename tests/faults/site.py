"""One installation made of real processes, driven through its command line and its API."""

import itertools
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import httpx

ROOT = Path(__file__).resolve().parents[2]
WAIT_SECONDS = 120
PASSWORD = "correct-horse-battery"

# The product's waits, in about the same proportions, for tests that cannot sit them out.
HURRIED = {
    "reviewqueue.core.leases:DURATION": 3,
    "reviewqueue.worker.loop:BEAT_SECONDS": 0.6,
    "reviewqueue.core.freshness:FRESH_SECONDS": 2,
    "reviewqueue.delivery.tracking:PATIENCE": 2,
    "reviewqueue.sources.backoff:LONGEST_SECONDS": 1,
}
ENDLESS_REPLIES = {"reviewqueue.sources.transport:MAX_REPLY_SECONDS": 3600}


def until(condition, what):
    deadline = time.monotonic() + WAIT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.1)
    return result


class Process:
    def __init__(self, site, *arguments, seconds=None):
        self.site, self.arguments = site, arguments
        self.log = site.folder / f"{arguments[0]}-{next(site.numbers)}.log"
        self.log.touch()
        self.pid = site.order("start", arguments, str(self.log), site.seconds | (seconds or {}))
        site.processes.append(self)

    def send(self, number):
        self.site.order("signal", self.pid, number)

    def status(self):
        """None while it runs."""
        return self.site.order("signal", self.pid, 0)

    def wait(self):
        until(lambda: self.status() is not None, f"{self.arguments} to end")
        return self.status()

    def kill(self):
        self.send(signal.SIGKILL)
        self.wait()

    def trap(self, step, number=signal.SIGKILL):
        draft = self.site.folder / f"{self.pid}.draft"
        draft.write_text(str(int(number)))
        draft.rename(draft.with_suffix(f".{step}"))

    @property
    def trapped(self):
        return (self.site.folder / f"{self.pid}.sprung").exists()

    def url(self):
        """Of a web process, once it has printed it."""
        found = re.search(r"is at (http://\S+)/\n", self.log.read_text())
        return found and found[1]


class Site:
    def __init__(self, folder, database_url="", seconds=None):
        self.folder, self.seconds, self.processes = folder, seconds or {}, []
        self.numbers, self.tokens = itertools.count(1), {}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "password").write_text(PASSWORD)
        self.environment = {
            name: value for name, value in os.environ.items() if "REVIEW_INBOX_" not in name
        } | {
            "REVIEW_INBOX_DATA_DIR": str(folder / "data"),
            "REVIEW_INBOX_DATABASE_URL": database_url,
            "PYTHONPATH": str(ROOT),
        }
        self.http = httpx.Client(
            trust_env=False, timeout=60, limits=httpx.Limits(keepalive_expiry=2)
        )
        self._lock = threading.Lock()

    def __enter__(self):
        self._launcher = subprocess.Popen(
            [sys.executable, "-m", "tests.faults.launcher", self.folder],
            cwd=ROOT,
            env=self.environment,
            stdin=subprocess.PIPE,  # When it closes, the launcher kills all that it started.
            stdout=subprocess.PIPE,
            text=True,
        )
        self.add_user("admin", "--admin", "--password-stdin")
        return self

    def __exit__(self, *exception):
        self.http.close()
        self._launcher.communicate()

    def order(self, *words):
        with self._lock:
            print(json.dumps(words), file=self._launcher.stdin, flush=True)
            return json.loads(self._launcher.stdout.readline())

    def command(self, *arguments):
        process = Process(self, *arguments)
        assert process.wait() == 0, process.log.read_text()
        return process.log.read_text()

    def add_user(self, name, *flags):
        self.command("user", "add", name, *flags)
        self.tokens[name] = self.command("token", "create", name).split()[-1]

    def start_web(self):
        return Process(self, "serve", "--no-worker", "--port=0")

    def start_worker(self, seconds=None):
        return Process(self, "worker", seconds=seconds)

    def call(self, web, method, path, body=None, user="admin"):
        url = until(lambda: web.url() or web.status() is not None, "the web process to listen")
        if url is True:
            raise httpx.ConnectError("The web process has ended.")
        headers = {"Authorization": f"Bearer {self.tokens[user]}"}
        return self.http.request(method, f"{url}/api/v1{path}", json=body, headers=headers)

    def add_inbox(self, web, slug, url, graph):
        reply = self.call(web, "POST", "/inboxes", {"slug": slug, "url": url, "graph": graph})
        assert reply.status_code == 201, reply.text

    def items(self, web, query):
        items, cursor = [], ""
        while cursor is not None:
            reply = self.call(web, "GET", f"/items?limit=100&{query}&cursor={quote(cursor)}")
            page = reply.raise_for_status().json()
            items, cursor = items + page["items"], page["next_cursor"]
        return items

    def item(self, web, thread, status):
        """Waits until the thread has an item of that status."""

        def found():
            with suppress(httpx.HTTPStatusError):
                return self.items(web, f"thread_id={thread}&status={status}")

        return until(found, f"an item that is {status}")[0]

    def decide(self, web, item, answer, user="admin"):
        """`answer` is in the API's form, or the value for a plain question."""
        answers = [answer if isinstance(answer, dict) else says(answer)]
        body = {"answers": answers, "version": item["version"]}
        return self.call(web, "POST", f"/items/{item['id']}/decision", body, user)

    def remedy(self, web, item, remedy):
        body = {"remedy": remedy, "delivery": item["delivery"]["id"]}
        return self.call(web, "POST", f"/items/{item['id']}/remedy", body)

    def tracebacks(self):
        """The logs that tell of an unexpected error or a deadlock."""
        logs = (path.read_text() for path in self.folder.glob("*.log"))
        return [log for log in logs if "Traceback" in log or "Deadlock" in log]


def says(text):
    """An answer to a plain question, which the graph receives as that text."""
    return {"choice": "submit", "value": text}
