"""The storm at length, with the product's own waits. SIGTERM ends it early, and still judges it."""

import argparse
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.faults.proxy import Proxy
from tests.faults.site import Site
from tests.faults.storm import Storm, Weather
from tests.rig.deployment import Deployment, start_deployment
from tests.rig.postgres import Postgres


def main() -> int:
    parser = argparse.ArgumentParser(prog="bin/bench faults", description=__doc__)
    parser.add_argument("--decisions", type=int, default=5000)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep data and logs there")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder = folder.absolute()
        url = stack.enter_context(Postgres()).url if options.database == "postgresql" else ""
        deployment = Deployment(stack.enter_context(start_deployment(folder / "deployment")))
        proxy = stack.enter_context(Proxy(deployment.url))
        site = stack.enter_context(Site(folder / "site", url))
        storm = Storm(site, deployment, proxy, Weather(), options.seed)
        signal.signal(signal.SIGTERM, lambda *_: storm.enough.set())
        started, shown = time.monotonic(), 0

        def show_progress() -> None:
            nonlocal shown
            if len(storm.decided) >= shown + 100:
                shown, seconds = len(storm.decided), time.monotonic() - started
                broken = storm.ledger.broken_promises or ""
                print(f"{shown} decisions after {seconds:.0f} s {broken}", file=sys.stderr)

        ledger = storm.run(options.decisions, show_progress)
        errors = site.tracebacks()
    print(f"{options.database}, seed {options.seed}, {time.monotonic() - started:.0f} s")
    print(f"Requests that carried answers: {proxy.sends}")
    _show("Faults staged", storm.staged)
    _show("Processes killed", storm.kills)
    _show("Replies to reviewers", storm.replies)
    _show("Ended unknown", storm.unknown)
    print(f"Of those, sent again by a person: {storm.sent_again}")
    _show("Decisions, by their last state", ledger.outcomes)
    _show("Effects that agree with the graph's record", ledger.effects)
    print(f"Contradicted, and not flagged: {len(ledger.contradiction_unflagged)}")
    print(f"False alarms: {len(ledger.false_alarm)}")
    print(f"Reached a wrong question, detected: {ledger.wrong_question_detected}")
    print(f"Reached a wrong question, undetected: {len(ledger.wrong_question_undetected)}")
    print(f"Sent twice: {len(ledger.sent_twice)}")
    print(f"Lost: {len(ledger.lost)}")
    print(f"In a state that is not true: {len(ledger.untrue)}")
    print(f"Logs with an unexpected error: {len(errors)}")
    for name, stories in ledger.broken_promises.items():
        print(name, *stories, sep="\n  ")
    print(*errors[:3], sep="\n")
    return 1 if ledger.broken_promises or errors else 0


def _show(heading: str, counts: Counter[object]) -> None:
    print(f"{heading}: {counts.total()}")
    for name, count in counts.most_common():
        print(f"  {count:6} {name}")


if __name__ == "__main__":
    sys.exit(main())
