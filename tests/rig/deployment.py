"""A real LangGraph server with the test and demo graphs, and an outside client to drive it.

`python -m tests.rig.deployment` starts one to keep around while developing.
"""

import json
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from langgraph_sdk import get_sync_client

from inbox.demo import examples
from inbox.demo.server import langgraph_server
from tests.graphs import GRAPHS, effects

URL_VARIABLE = "REVIEW_INBOX_TEST_DEPLOYMENT"
ROOT = Path(__file__).resolve().parents[2]
WAIT_SECONDS = 90


@contextmanager
def start_deployment(folder, hurried=True):
    records = folder / "received"
    records.mkdir(parents=True)
    environment = {"PYTHONPATH": str(ROOT), "REVIEW_INBOX_TEST_RECORDS": str(records)}
    with langgraph_server(
        GRAPHS | effects.GRAPHS | examples.GRAPHS, folder, environment=environment, hurried=hurried
    ) as url:
        # Kept on the server, so that its URL is all that another process needs.
        with get_sync_client(url=url, api_key=None) as client:
            client.store.put_item(["rig"], "records", {"folder": str(records)})
        yield url


class Threads:
    """Reads and answers the server's threads, as a client other than the inbox would."""

    def __init__(self, url, client, records):
        self.url = url
        self.client = client
        self.records = records

    def state(self, thread_id):
        return self.client.threads.get_state(thread_id, subgraphs=True)

    def runs(self, thread_id):
        """The thread's runs, newest first."""
        return self.client.runs.list(thread_id, limit=1000)

    def wait(self, thread_id):
        """Wait until no run is in flight, and give the thread."""
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            if not any(run["status"] in ("pending", "running") for run in self.runs(thread_id)):
                thread = self.client.threads.get(thread_id)
                if thread["status"] != "busy":
                    return thread
            time.sleep(0.04)
        raise TimeoutError(f"Thread {thread_id} is still running after {WAIT_SECONDS} seconds.")

    def answer(self, thread_id, value, interrupt_id=None):
        """Answer by id, wait, and give the thread. The id is needed if several are pending."""
        if interrupt_id is None:
            pending = [interrupt["id"] for interrupt in self.state(thread_id)["interrupts"]]
            assert len(pending) == 1, f"{len(pending)} questions are pending; give interrupt_id."
            [interrupt_id] = pending
        assistant_id = self.runs(thread_id)[0]["assistant_id"]
        self.client.runs.create(thread_id, assistant_id, command={"resume": {interrupt_id: value}})
        return self.wait(thread_id)

    def received(self, thread_id):
        """What the graph acted on, in order. See `tests/graphs/record.py` for an entry's keys."""
        path = self.records / f"{thread_id}.jsonl"
        lines = path.read_text().splitlines() if path.exists() else []
        return [json.loads(line) for line in lines]

    def answers(self, thread_id):
        return [entry["answer"] for entry in self.received(thread_id)]


class Deployment(Threads):
    def __init__(self, url):
        client = get_sync_client(url=url, api_key=None, timeout=WAIT_SECONDS)
        records = client.store.get_item(["rig"], "records")["value"]["folder"]
        super().__init__(url, client, Path(records))

    def assistant(self, graph):
        """A new assistant of `graph`. Its threads are apart from every other test's."""
        return Agent(self, graph)


class Agent(Threads):
    def __init__(self, deployment, graph):
        super().__init__(deployment.url, deployment.client, deployment.records)
        self.graph = graph
        self.id = self.client.assistants.create(graph)["assistant_id"]

    def pause(self, input=None, **run_options):
        """Run a new thread until it stops, and give its id."""
        thread_id = self.client.threads.create()["thread_id"]
        self.client.runs.create(thread_id, self.id, input=input or {}, **run_options)
        thread = self.wait(thread_id)
        assert thread["status"] != "error", f"{self.graph} raised: {thread.get('error')}"
        return thread_id

    def pause_many(self, inputs):
        with ThreadPoolExecutor(10) as pool:
            return list(pool.map(self.pause, inputs))


def main():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="review-inbox-deployment-") as folder,
        start_deployment(Path(folder)) as url,
    ):
        print(f"export {URL_VARIABLE}={url}", flush=True)
        print(f"# The log is {folder}/server.log. Ctrl-C stops the server.", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
