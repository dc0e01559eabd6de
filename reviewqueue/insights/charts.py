"""Where a chart's marks go, in percentages: it fits any width, and its text keeps its size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count, groupby

from reviewqueue.insights.rates import Rates

MOST_GRID_LINES = 4
MOST_DATES = 4
_MINUTE, _HOUR, _DAY = 60, 3_600, 86_400


@dataclass(frozen=True)
class Unit:
    steps: tuple[int, ...]  # Round distances between grid lines; past them, multiples of the last.
    said: Callable[[int], str]

    def step(self, highest: int) -> int:
        larger = (self.steps[-1] * each * 10**power for power in count() for each in (2, 5, 10))
        enough = highest / MOST_GRID_LINES
        return next((each for each in self.steps if each >= enough), 0) or next(
            each for each in larger if each >= enough
        )


def length_of_time(seconds: float) -> str:
    for size, unit in ((_DAY, "d"), (_HOUR, "h"), (_MINUTE, "min")):
        if seconds >= size:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{round(seconds, 1):g} s"


_ROUND_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)
ITEMS = Unit((1,), "{:,}".format)
SECONDS = Unit((1, 5, 15, 30, *(each * _MINUTE for each in _ROUND_MINUTES)), length_of_time)


@dataclass(frozen=True)
class Point:
    x: float
    y: float


@dataclass(frozen=True)
class Line:
    label: str
    runs: list[list[Point]]  # A day without a value breaks the line.


@dataclass(frozen=True)
class Column:
    day: date
    x: float
    cells: list[str]
    caption: str


class Chart:
    """One value a day for each series."""

    def __init__(
        self, days: Sequence[date], unit: Unit, series: dict[str, Sequence[int | None]]
    ) -> None:
        self.days, self.unit, self.series = days, unit, series
        highest = max(value or 0 for values in series.values() for value in values)
        self.step = unit.step(highest)
        self.top = max(1, -(-highest // self.step)) * self.step
        self.width = round(100 / len(days), 3)
        self.bar_width = round(self.width * 0.7, 3)

    @property
    def grid(self) -> list[tuple[float, str]]:
        values = range(0, self.top + 1, self.step)
        return [(self._y(value), self.unit.said(value) if value else "0") for value in values]

    @property
    def dates(self) -> list[tuple[float, date]]:
        last = len(self.days) - 1
        indexes = range(last, -1, -max(1, last // (MOST_DATES - 1)))
        return [(self._x(index), self.days[index]) for index in indexes]

    @property
    def lines(self) -> list[Line]:
        return [Line(label, self._runs(values)) for label, values in self.series.items()]

    @property
    def bars(self) -> list[tuple[float, float, float]]:
        """Left, top and height."""
        [values] = self.series.values()
        return [
            (self._x(index, 0.15), self._y(value), round(100 - self._y(value), 2))
            for index, value in enumerate(values)
            if value
        ]

    @property
    def columns(self) -> list[Column]:
        columns = []
        for index, day in enumerate(self.days):
            values = (each[index] for each in self.series.values())
            cells = ["None" if value is None else self.unit.said(value) for value in values]
            caption = ", ".join(map(": ".join, zip(self.series, cells, strict=True)))
            columns.append(Column(day, self._x(index, 0), cells, caption))
        return columns

    def _runs(self, values: Sequence[int | None]) -> list[list[Point]]:
        points = (
            None if value is None else Point(self._x(index), self._y(value))
            for index, value in enumerate(values)
        )
        return [list(filter(None, run)) for present, run in groupby(points, bool) if present]

    def _x(self, index: int, within: float = 0.5) -> float:
        return round((index + within) * 100 / len(self.days), 2)

    def _y(self, value: int) -> float:
        return round(100 - 100 * value / self.top, 2)


@dataclass(frozen=True)
class Share:
    verdict: str
    count: int
    x: float
    width: float

    @property
    def percent(self) -> str:
        return whole_percent(self.width)


def whole_percent(share: float) -> str:
    """0% and 100% mean none and all."""
    return f"{min(max(share, 1), 99) if 0 < share < 100 else share:.0f}%"


def shares(rates: Rates) -> list[Share]:
    found, before = [], 0
    for verdict in ("accepted", "edited", "refused", "other"):
        part = getattr(rates, verdict)
        found.append(Share(verdict, part, 100 * before / rates.total, 100 * part / rates.total))
        before += part
    return found
