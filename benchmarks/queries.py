"""What each compiled query saves over the plain ORM. One that saves little should not be one."""

import os
import sys
from collections import defaultdict
from typing import Any
from unittest.mock import patch

from benchmarks.rig.figures import median, report, timed
from benchmarks.rig.installation import installation

WORTH_MS = 0.25
SAMPLES = 15


def main() -> None:
    with installation() as site:
        site.seed()
        sys.stdout.write(site.python(__name__))


def _measure() -> None:
    from django.conf import settings
    from django.test.utils import override_settings, setup_test_environment

    from reviewqueue.core.access import Role
    from reviewqueue.db.compiled import CompiledQuery
    from tests.db.workload import work
    from tests.rig.cast import Person

    times: dict[str, dict[bool, list[float]]] = defaultdict(lambda: {True: [], False: []})
    call = CompiledQuery.__call__

    def both_ways(query: Any, *arguments: Any) -> Any:
        for compiled in [True, False] * SAMPLES:
            settings.COMPILE_QUERIES = compiled
            times[query.name][compiled].append(timed(lambda: call(query, *arguments)))
        return call(query, *arguments)

    setup_test_environment()
    roles = {"admin-2": Role.ADMIN, "reviewer-1": Role.REVIEWER, "reviewer-2": Role.REVIEWER}
    with override_settings(), patch.object(CompiledQuery, "__call__", both_ways):
        work(*(Person(name, role) for name, role in roles.items()))
    for name, samples in sorted(times.items()):
        ours, plain = median(samples[True]), median(samples[False])
        report(
            name.removeprefix("reviewqueue."),
            f"{ours:.2f} ms",
            target=f"{WORTH_MS} ms saved",
            met=plain - ours >= WORTH_MS,
            baseline=f"The ORM: {plain:.2f} ms",
        )


if __name__ == "__main__":
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "inbox.settings"
    django.setup()
    _measure()
