"""The system clock can be set back, and is not the same on every machine."""

import time
from collections.abc import Callable
from datetime import timedelta

# How far machines' clocks may be apart. A time that is no further ahead is not suspect.
TOLERANCE = timedelta(seconds=10)


def stopwatch() -> Callable[[], float]:
    """Seconds since now, by both clocks: the steady one stands still while a machine sleeps."""
    steady, wall = time.monotonic(), time.time()
    return lambda: max(time.monotonic() - steady, time.time() - wall)
