"""Paces a long job, so that other processes can write between its transactions."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from reviewqueue.db import is_postgresql

T = TypeVar("T")

# Writers queue only within a process. One in another tries every 0.1 s, and misses a shorter gap.
WORK_SECONDS, GAP_SECONDS = 0.2, 0.12


def paced(steps: Iterable[T], seconds: float = math.inf) -> Iterator[T]:
    """Stops once it has taken that long."""
    started = resumed = time.monotonic()
    for step in steps:
        yield step
        now = time.monotonic()
        if now - started > seconds:
            return
        if now - resumed > WORK_SECONDS and not is_postgresql():
            time.sleep(GAP_SECONDS)
            resumed = time.monotonic()
