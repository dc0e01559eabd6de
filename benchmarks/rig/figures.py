"""Measurements, and the line that reports each."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence


def timed(work: Callable[[], object]) -> float:
    """In milliseconds."""
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def p95(samples: Sequence[float]) -> float:
    return statistics.quantiles(samples, n=20, method="inclusive")[-1]


def median(samples: Iterable[float]) -> float:
    return statistics.median(samples)


def report(work: str, figure: str, *, met: bool | None, target: str, baseline: str = "") -> None:
    verdict = {True: "met", False: "MISSED", None: "-"}[met]
    print(f"| {work} | {figure} | {target} | {verdict} | {baseline} |", flush=True)
