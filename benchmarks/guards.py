"""Removes each guard of delivery in turn, in a temporary copy, and expects a test to fail."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from tests.rig import deployment, postgres

ROOT = Path(__file__).resolve().parents[1]
COPIED = ("benchmarks", "inbox", "reviewqueue", "static", "templates", "tests")
TESTS = ("tests/delivery",)
DELIVERY_JOB = "delivery/job.py"


@dataclass(frozen=True)
class Guard:
    name: str
    file: str
    code: str
    without: str
    tests: str  # For pytest's -k, among TESTS.
    needs_postgresql: bool = False

    def removed_from(self, source: str) -> str:
        if source.count(self.code) != 1:
            raise LookupError(f"The guard “{self.name}” has moved. Update benchmarks/guards.py.")
        return source.replace(self.code, self.without)


GUARDS = [
    Guard(
        "marker look-up",
        "delivery/judging.py",
        "marker in run.markers",
        "False",
        "finds_it_by_its_marker",
    ),
    Guard(
        "verification",
        "delivery/verifying.py",
        "mirror.why_superseded(item, snapshot)",
        '""',
        "whose_state_was_rewritten",
    ),
    Guard(
        "generation check",
        "sync/mirror.py",
        "snapshot.moved_on(item.seen_after_run, item.interrupt_id)",
        "False",
        "looks_the_same_after_another_run",
    ),
    Guard(
        "commit before the request",
        DELIVERY_JOB,
        "    def run(self)",
        "    @write_transaction()\n    def run(self)",
        "crash_with_a_request_on_its_way",
    ),
    Guard(
        "no resend after a lost reply",
        DELIVERY_JOB,
        "self._note_result(batch, State.SENDING, error)",
        "self._note_result(batch, State.WAITING, error)",
        "unknown_takes_thirty_seconds",
    ),
    Guard(
        "no resend after 30 s",
        "delivery/tracking.py",
        "return _give_up(delivery, NO_TRACE)",
        "delivery.state = State.WAITING",
        "unknown_takes_thirty_seconds",
    ),
    Guard(
        "multitask reject",
        "sources/langgraph/source.py",
        '"multitask_strategy": "reject"',
        '"multitask_strategy": "enqueue"',
        "does_not_queue_behind_a_run",
    ),
    Guard(
        "lease fencing",
        "core/leases.py",
        '"pk": self.pk, "lease": self.token',
        '"pk": self.pk',
        "replaced_during_its_read",
    ),
    Guard(
        "freshness check",
        "core/freshness.py",
        "raise Unavailable(refusal)",
        "pass",
        "slept_checks_again",
    ),
    Guard(
        "one-decision lock",
        "core/queries.py",
        "Thread.objects.select_for_update(no_key=True)",
        "Thread.objects",
        "racing_reviewers",
        needs_postgresql=True,
    ),
    Guard(
        "race detection: a run",
        "delivery/judging.py",
        "since[since.index(run) + 1 :]",
        "[]",
        "run_that_slips_in_before_the_answer",
    ),
    Guard(
        "race detection: a rewrite",
        "delivery/tracking.py",
        "delivery.pk in evidence.edited",
        "False",
        "rewrite_that_slips_in",
    ),
    Guard(
        "stage: one write",
        DELIVERY_JOB,
        "stage and not stage_writes.is_written(batch[0])",
        "stage and (not stage_writes.is_written(batch[0]) or batch[0].attempts == 2)",
        "reply_is_lost_is_found_and_so",
    ),
    Guard(
        "stage: the write landed",
        "delivery/stage_writes.py",
        "not (_changed(stage.write, before, ours) or _holds(ours, stage.write, value))",
        "False",
        "write_that_does_not_land",
    ),
    Guard(
        "stage: the write followed the question",
        "delivery/stage_writes.py",
        "ours.parent != before.id",
        "False",
        "state_that_the_reviewer_did_not_see",
    ),
    Guard(
        "stage: the run follows the write",
        "delivery/stage_writes.py",
        "snapshot.checkpoint_id == delivery.copy_id",
        "True",
        "after_the_write_is_not_doubled",
    ),
    Guard(
        "stage: a run carries no other answer",
        "delivery/verifying.py",
        "written := [each for each in answers if stage_writes.is_written(each)]",
        "written := []",
        "next_stage_is_not_lost",
    ),
    Guard(
        "stage: asked once",
        "sync/mirror.py",
        " and not _is_decided(thread, pending)",
        "",
        "not_asked_again_but_a_second_wait",
    ),
]


def main() -> int:
    parser = argparse.ArgumentParser(prog="bin/bench guards", description=__doc__)
    parser.add_argument("words", nargs="*", help="only guards whose name has one of these")
    words = parser.parse_args().words or [""]
    guards = [guard for guard in GUARDS if any(word in guard.name for word in words)]
    if not guards:
        parser.error("no guard has such a name")
    with ExitStack() as stack:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for folder in COPIED:
            shutil.copytree(ROOT / folder, copy / folder)
        shutil.copy(ROOT / "pyproject.toml", copy)
        url = stack.enter_context(deployment.start_deployment(copy / "deployment"))
        database = stack.enter_context(postgres.Postgres()).url

        def failures(chosen: list[Guard]) -> int:
            shared = any(guard.needs_postgresql for guard in chosen)
            servers = {deployment.URL_VARIABLE: url, postgres.URL_VARIABLE: database * shared}
            return _failures(copy, " or ".join(guard.tests for guard in chosen), servers)

        if failures(guards):
            sys.exit(f"The tests fail with every guard in place. Run {' '.join(TESTS)}.")
        survivors = 0
        for guard in guards:
            path = copy / "reviewqueue" / guard.file
            source = path.read_text()
            path.write_text(guard.removed_from(source))
            caught = failures([guard])
            path.write_text(source)
            survivors += not caught
            print(f"{'caught' if caught else 'SURVIVED':9}{guard.name}", flush=True)
    return 1 if survivors else 0


def _failures(copy: Path, tests: str, servers: dict[str, str]) -> int:
    """A copy that cannot even be set up is an error here, and does not count as a catch."""
    report = copy / "report.xml"
    report.unlink(missing_ok=True)
    command = ["pytest", "-q", *TESTS, "-k", tests, f"--junit-xml={report}"]
    run = subprocess.run(
        [sys.executable, "-m", *command],
        cwd=copy,
        env=os.environ | servers,
        capture_output=True,
        text=True,
    )
    if run.returncode not in (0, 1) or ElementTree.parse(report).findall(".//error"):
        sys.exit(f"The tests could not be run:\n{run.stdout}{run.stderr}")
    return len(ElementTree.parse(report).findall(".//failure"))


if __name__ == "__main__":
    sys.exit(main())
