"""Runs these tests against each server and prints what works. Use it through bin/test-servers."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
from collections import defaultdict
from xml.etree import ElementTree

from inbox.demo.server import ServerError
from tests.rig.deployment import ROOT
from tests.rig.programs import TOOLS
from tests.servers import NAME_VARIABLE, RECORDS_VARIABLE, URL_VARIABLE
from tests.servers.installing import HERE, CannotInstall
from tests.servers.starting import OWN_TESTS, SERVERS


def try_server(name, pytest_arguments):
    """Whether all passed, and its column of the table."""
    folder = TOOLS / "servers" / "last-run" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    print(f"\n== {name} (its log is {folder / 'server.log'})", flush=True)
    report = folder / "report.xml"
    command = [sys.executable, "-m", "pytest", "-q", f"--junit-xml={report}"]
    command += ["-o", "junit_family=legacy", *pytest_arguments]
    if name in OWN_TESTS:
        command.append(OWN_TESTS[name])
    else:
        # The servers spend most of a test waiting to pick up its runs, so more workers than cores.
        command += [HERE, *(f"--ignore={path}" for path in OWN_TESTS.values()), "-n", "4"]
    try:
        with SERVERS[name](folder) as url:
            records = str(folder / "received")
            given = {NAME_VARIABLE: name, URL_VARIABLE: url, RECORDS_VARIABLE: records}
            status = subprocess.call(command, cwd=ROOT, env=os.environ | given)
    except (CannotInstall, ServerError, FileNotFoundError) as error:
        print(error, flush=True)
        return False, {}
    return status == 0, column(report) if report.exists() else {}


def column(report):
    """Each row's cell, in the order in which the tests are written."""
    cases = ElementTree.parse(report).iter("testcase")
    results = defaultdict(set)
    for case in sorted(cases, key=lambda case: (case.get("file", ""), int(case.get("line", 0)))):
        noted = {each.get("name"): each.get("value") for each in case.iter("property")}
        if case.find("failure") is not None or case.find("error") is not None:
            result = "FAILED"
        else:
            result = "n/a" if case.find("skipped") is not None else noted.get("limit", "yes")
        results[noted.get("row", "Setting up")].add(result)
    return {row: _worst(found) for row, found in results.items()}


def _worst(results):
    if "FAILED" in results:
        return "FAILED"
    return "; ".join(sorted(results - {"yes", "n/a"})) or ("yes" if "yes" in results else "n/a")


def table(columns):
    rows = dict.fromkeys(row for cells in columns.values() for row in cells)
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    lines += [[row, *(cells.get(row, "not run") for cells in columns.values())] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main():
    parser = argparse.ArgumentParser("bin/test-servers", description="Tests the inbox on servers.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SERVERS))
    parser.add_argument("-k", help="only the tests that match, as in pytest")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in SERVERS]:
        parser.error(f"There is no server {unknown[0]}. Choose from: {', '.join(SERVERS)}.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    narrowed = ["-k", options.k] if options.k else []
    results = {name: try_server(name, narrowed) for name in options.names or SERVERS}
    columns = {name: cells for name, (_, cells) in results.items()}
    apart = [{name: columns.pop(name)} for name in OWN_TESTS if name in columns]
    for group in filter(None, [columns, *apart]):
        print(f"\n{table(group)}\n")
    failed = [name for name, (passed, _) in results.items() if not passed]
    print(f"Failed: {', '.join(failed)}." if failed else "Passed.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
