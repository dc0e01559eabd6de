"""The processor time that `serve` takes for 500 inboxes in which nothing happens."""

import json
import os
import sys
import time
from argparse import ArgumentParser
from datetime import timedelta
from pathlib import Path
from typing import Any

from benchmarks.rig import agents
from benchmarks.rig.figures import report
from benchmarks.rig.installation import DATABASES, Running, installation, until
from inbox.cli import startup

INBOXES = 500
WITH_A_QUESTION = 50
TARGET = 5.0
POLL = timedelta(seconds=10)
SWEEP = timedelta(minutes=5)
SETTLE_SECONDS = {"push": 12, "langgraph": 30}  # By then the work of starting is over.


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    parser.add_argument("--seconds", type=int, default=20, help="to measure each for")
    parser.add_argument("--own-keys", action="store_true", help="as if on 500 deployments")
    given = parser.parse_args()
    empty, _ = _percent([], given.database, given.seconds)

    def measure(work: str, inboxes: list[dict[str, Any]]) -> None:
        percent, late = _percent(inboxes, given.database, given.seconds)
        report(
            f"{INBOXES} idle {work}",
            f"{percent:.1f}% of a core" + (f", and {late} fell behind" if late else ""),
            target=f"{TARGET:g}%",
            met=percent <= TARGET and not late,
            baseline=f"No inboxes: {empty:.1f}%",
        )

    if not given.own_keys:
        measure("push inboxes", [{"kind": "push"}] * INBOXES)
    with agents.deployment() as server:
        assistants = [server.assistant("ask") for _ in range(INBOXES)]
        agents.pause(assistants[:WITH_A_QUESTION], 1)
        inboxes = [
            {
                "kind": "langgraph",
                "url": each.url,
                "graph": each.id,
                "api_key": each.id if given.own_keys else "key",
            }
            for each in assistants
        ]
        measure(f"LangGraph inboxes, {'a key each' if given.own_keys else 'one key'}", inboxes)


def _percent(inboxes: list[dict[str, Any]], database: str, seconds: int) -> tuple[float, int]:
    """And how many inboxes have not been kept in sync."""
    with installation(database) as site:
        (listed := site.folder / "inboxes.json").write_text(json.dumps(inboxes))
        site.python("benchmarks.idle", "add", str(listed))
        with site.run("serve", "--port=0") as web:
            until(lambda: web.url, "the server")
            time.sleep(SETTLE_SECONDS[inboxes[0]["kind"]] if inboxes else 2)
            before, started = _processor_seconds(web), time.monotonic()
            time.sleep(seconds)
            percent = 100 * (_processor_seconds(web) - before) / (time.monotonic() - started)
            return percent, int(site.python("benchmarks.idle", "count-late"))


def _processor_seconds(web: Running) -> float:
    fields = Path(f"/proc/{web.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _in_the_installation(step: str, file: str = "") -> None:
    startup.prepare()
    from django.utils import timezone

    from reviewqueue.core.access import OPERATOR
    from reviewqueue.core.transactions import write_transaction
    from reviewqueue.inboxes import actions
    from reviewqueue.models import Sync

    if step == "add":
        for n, settings in enumerate(json.loads(Path(file).read_text())):
            kind = settings.pop("kind")
            with write_transaction():
                actions.create(OPERATOR, f"desk-{n}", actions.Settings(**settings), kind)
        # As after a long run, so that a short measurement holds its share of the sweeps.
        now = timezone.now()
        for n, pk in enumerate(Sync.objects.values_list("pk", flat=True)):
            sweep_due_at = now + SWEEP * (n * 7 % INBOXES) / INBOXES
            Sync.objects.filter(pk=pk).update(
                synced_at=now, due_at=now + POLL * n / INBOXES, sweep_due_at=sweep_due_at
            )
    else:
        print(Sync.objects.exclude(failures=0, synced_at__gt=timezone.now() - 2 * POLL).count())


if __name__ == "__main__":
    _in_the_installation(*sys.argv[1:])
