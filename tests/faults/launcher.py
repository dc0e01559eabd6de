"""Runs `review-inbox` commands as forks of one process, so that a restart costs no imports.

It wraps the product's steps with traps. A process that reaches a step finds a file named after
its pid and that step, and sends itself the signal written in it. Orders arrive as lines of JSON.
"""

import functools
import json
import os
import pkgutil
import signal
import sys
import threading
import traceback
from pathlib import Path

import django

DELIVERY_JOB = "reviewqueue.delivery.job:DeliveryJob"
SOURCE = "reviewqueue.sources.langgraph.source:LangGraphSource"
WORKER_STEPS = {
    "claimed": (DELIVERY_JOB, "run", "before"),
    "read": (DELIVERY_JOB, "_gather", "after"),
    "marking": (DELIVERY_JOB, "_mark_sending", "after"),  # Not yet committed.
    "marked": (SOURCE, "resume", "before"),
    "sent": (SOURCE, "resume", "after"),
    "noted": (DELIVERY_JOB, "_note_result", "after"),
    "settling": ("reviewqueue.delivery.outcomes", "settle", "after"),  # Not yet committed.
}
WEB_STEPS = {
    "deciding": ("reviewqueue.audit", "record", "after"),  # Not yet committed.
    "decided": ("reviewqueue.decisions.decide", "decide", "after"),
}


def main(folder):
    os.environ["DJANGO_SETTINGS_MODULE"] = "inbox.settings"
    django.setup()
    for step, (owner, name, when) in (WORKER_STEPS | WEB_STEPS).items():
        _set_trap(folder, step, pkgutil.resolve_name(owner), name, when)
    for module in ("inbox.urls", "inbox.cli.serving", "inbox.cli.startup"):
        pkgutil.resolve_name(module)
    running, ended = set(), {}
    try:
        for line in sys.stdin:
            order, *details = json.loads(line)
            # Only this process reaps, so a pid in `running` cannot be someone else's by now.
            while running and (result := os.waitpid(-1, os.WNOHANG))[0]:
                running.remove(result[0])
                ended[result[0]] = os.waitstatus_to_exitcode(result[1])
            if order == "start":
                running.add(reply := _start(*details))
                ended.pop(reply, None)
            else:
                pid, number = details
                if number and pid in running:
                    os.kill(pid, number)
                reply = ended.get(pid)
            print(json.dumps(reply), flush=True)
    finally:
        for pid in running:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _set_wait(name, seconds):
    module, _, constant = name.partition(":")
    module = pkgutil.resolve_name(module)
    kind = type(getattr(module, constant))
    setattr(module, constant, seconds if kind in (int, float) else kind(seconds=seconds))


def _set_trap(folder, step, owner, name, when):
    real = getattr(owner, name)

    def spring():
        trap = folder / f"{os.getpid()}.{step}"
        try:
            trap.rename(sprung := trap.with_suffix(".sprung"))
        except FileNotFoundError:
            return
        # To this very thread, so that it cannot run on while another takes the signal.
        signal.raise_signal(int(sprung.read_text()))

    @functools.wraps(real)
    def trapped(*arguments, **options):
        if when == "before":
            spring()
        result = real(*arguments, **options)
        if when == "after":
            spring()
        return result

    setattr(owner, name, trapped)


def _start(arguments, log, seconds):
    if pid := os.fork():
        return pid
    status = 1
    try:
        output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.dup2(os.open(Path(log).with_name("password"), os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        for name, value in seconds.items():
            _set_wait(name, value)
        status = pkgutil.resolve_name("inbox.cli:main")(arguments)
        sys.stdout.flush()
        threading._shutdown()  # Waits for threads, as Python does on its way out.
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
