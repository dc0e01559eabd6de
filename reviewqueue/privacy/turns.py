"""Lets reviewers write between the transactions of a long job."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from reviewqueue.database import is_postgresql

T = TypeVar("T")

# SQLite has no queue: a waiting writer tries again every 0.1 s, and misses any shorter gap.
TURN_SECONDS, GAP_SECONDS = 0.2, 0.12


def in_turns(steps: Iterable[T], seconds: float = math.inf) -> Iterator[T]:
    """Stops once it has taken that long."""
    started = turn_started = time.monotonic()
    for step in steps:
        yield step
        now = time.monotonic()
        if now - started > seconds:
            return
        if now - turn_started > TURN_SECONDS and not is_postgresql():
            time.sleep(GAP_SECONDS)
            turn_started = time.monotonic()
