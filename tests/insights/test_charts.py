from datetime import date

from reviewqueue.insights.charts import ITEMS, SECONDS, Chart, Point, shares
from reviewqueue.insights.rates import Rates

DAYS = [date(2026, 3, day) for day in (1, 2, 3, 4)]


def test_marks_stand_on_a_scale_that_ends_at_a_round_number():
    chart = Chart(DAYS, ITEMS, {"Missed": [0, 3, 12, 0]})

    assert chart.grid == [(100, "0"), (66.67, "5"), (33.33, "10"), (0, "15")]
    assert chart.bars == [(28.75, 80, 20), (53.75, 20, 80)]
    assert Chart(DAYS, ITEMS, {"Open": [0] * 4}).grid == [(100, "0"), (0, "1")]


def test_a_day_without_decisions_breaks_the_line_instead_of_reading_as_zero():
    chart = Chart(DAYS, SECONDS, {"Median": [5400, None, 0, 7200]})

    assert [label for _, label in chart.grid] == ["0", "30 min", "1 h", "1.5 h", "2 h"]
    assert chart.lines[0].runs == [[Point(12.5, 25)], [Point(62.5, 100), Point(87.5, 0)]]
    assert [column.cells for column in chart.columns] == [["1.5 h"], ["None"], ["0 s"], ["2 h"]]


def test_rounding_never_hides_a_rare_refusal():
    found = shares(
        Rates(
            "pay", 1000, accepted=999, edited=0, refused=1, other=0, decisions=1000, disagreements=1
        )
    )

    assert [share.percent for share in found] == ["99%", "0%", "1%", "0%"]
    assert (found[2].x, found[2].width) == (99.9, 0.1)
