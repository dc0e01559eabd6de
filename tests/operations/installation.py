"""The real command in processes of its own, with a data folder of its own."""

import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.rig.desk import eventually

ROOT = Path(__file__).resolve().parents[2]
PASSWORD = "correct-horse-battery"
WAIT_SECONDS = 180


class Installation:
    def __init__(self, folder, command=None, **settings):
        self.folder, self.data = folder, folder / "data"
        folder.mkdir(exist_ok=True)
        self.command = command or [sys.executable, "-m", "inbox"]
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}
        if command is None:
            self.environment["PYTHONPATH"] = str(ROOT)
        self.set(DATA_DIR=self.data, **settings)

    def set(self, **settings):
        self.environment |= {f"REVIEW_INBOX_{name}": str(each) for name, each in settings.items()}

    def attempt(self, *arguments, stdin=""):
        return subprocess.run(
            [*self.command, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            env=self.environment,
            cwd=self.folder,
            timeout=WAIT_SECONDS,
        )

    def run(self, *arguments, stdin=""):
        done = self.attempt(*arguments, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refusal(self, *arguments):
        done = self.attempt(*arguments)
        assert (done.returncode, done.stdout) == (1, ""), done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stderr

    def admin_token(self):
        self.run("user", "add", "admin", "--admin", "--password-stdin", stdin=PASSWORD)
        return self.run("token", "create", "admin").strip()

    @contextmanager
    def start(self, *arguments):
        with tempfile.NamedTemporaryFile(dir=self.folder, suffix=".log", delete=False) as log:
            process = subprocess.Popen(
                [*self.command, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                env=self.environment,
                cwd=self.folder,
                # A test run in the background would pass on that it ignores Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        with process, httpx.Client(trust_env=False, timeout=WAIT_SECONDS) as http:
            os.set_blocking(process.stdout.fileno(), False)
            try:
                yield Running(process, Path(log.name), http)
            finally:
                process.kill()

    @contextmanager
    def serve(self, *arguments, token=None):
        with self.start("serve", "--port", "0", *arguments) as server:
            server.http.base_url = server.printed(r"is at (http\S+)/\n")
            if token:
                server.http.headers["Authorization"] = f"Bearer {token}"
            yield server


class Running:
    def __init__(self, process, log, http):
        self.process, self.log, self.http, self.output = process, log, http, b""

    def printed(self, pattern):
        def found():
            self.output += self.process.stdout.read() or b""
            assert self.process.poll() is None, self.log.read_text()
            return re.search(pattern, self.output.decode())

        return eventually(found, f"the command to print {pattern}")[1]

    def cap_memory(self, most_bytes):
        # Not RLIMIT_AS, which also counts what the C library reserves for threads and never uses.
        resource.prlimit(self.process.pid, resource.RLIMIT_DATA, (most_bytes, most_bytes))

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(WAIT_SECONDS)

    def api(self, path, body=None):
        reply = self.http.request("GET" if body is None else "POST", f"/api/v1{path}", json=body)
        assert reply.is_success, reply.text
        return reply.json()

    def item(self, item_id, status):
        def reached():
            item = self.api(f"/items/{item_id}")
            return item if item["status"] == status else None

        return eventually(reached, f"item {item_id} to be {status}")

    def open_item(self, thread_id):
        path = f"/items?status=open&thread_id={thread_id}&limit=1"
        return eventually(lambda: self.api(path)["items"], "the thread to be synced")[0]

    def submit(self, path, **fields):
        page = self.http.get(path).text
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[1]
        return self.http.post(path, data={"csrfmiddlewaretoken": token, **fields})

    def press_first_button(self, item_id):
        page = self.http.get(f"/items/{item_id}/").text
        action, form = re.search(r'id="answer" [^>]*?action="([^"?]+)(.*)', page, re.S).groups()
        fields = re.findall(r'name="(csrfmiddlewaretoken|version|send)" value="([^"]*)"', form)
        reply = self.http.post(action, data=dict(reversed(fields)))
        assert reply.is_redirect, reply.text

    def sign_in(self):
        assert self.submit("/login/", username="admin", password=PASSWORD).status_code == 302
