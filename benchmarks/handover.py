"""How long a killed worker's delivery waits for another, and how long SIGTERM takes."""

import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.faults.proxy import hang
from tests.faults.site import Process, Site, until
from tests.faults.stage import Stage, stage_on
from tests.rig.deployment import Deployment, start_deployment
from tests.rig.postgres import Postgres


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as postgres,
        start_deployment(Path(folder, "deployment")) as url,
        Site(Path(folder, "site"), postgres.url) as site,
    ):
        for measure in (_take_over, _stop):
            with stage_on(site, Deployment(url)) as stage:
                measure(stage)


def _take_over(stage: Stage) -> None:
    doomed = stage.site.start_worker()
    [item] = stage.ask()
    doomed.trap("read")
    stage.decide(item)
    doomed.wait()
    with _timed("From SIGKILL until another worker has delivered its answer"):
        stage.site.start_worker()
        stage.await_answer(item)


def _stop(stage: Stage) -> None:
    server = Process(stage.site, "serve", "--port=0")
    [item] = stage.ask()
    with _timed("SIGTERM, idle"):
        server.send(signal.SIGTERM)
        server.wait()

    server = Process(stage.site, "serve", "--port=0")
    stage.proxy.stage("send", hang)
    stage.decide(item)
    until(lambda: not stage.proxy.staged, "the request to hang")
    stage.proxy.stage("state", hang)
    stage.agent.pause()
    until(lambda: not stage.proxy.staged, "a read to hang")
    with _timed("SIGTERM, with a send and a read hanging"):
        server.send(signal.SIGTERM)
        server.wait()


@contextmanager
def _timed(what: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    print(f"{time.monotonic() - started:5.1f} s  {what}", flush=True)


if __name__ == "__main__":
    main()
