from fractions import Fraction
from math import comb

import pytest

from reviewqueue.lib.bounds import as_percent, upper_bound


@pytest.mark.parametrize(
    ("found", "tried", "said"),
    [
        (1, 20, "21.6%"),
        (0, 58, "5.1%"),
        (0, 59, "5%"),
        (0, 298, "1.1%"),
        (0, 299, "1%"),
        (0, 1, "95%"),
        (0, 10**6, "0.1%"),
        (500_000, 10**6, "50.1%"),
        (3, 3, "100%"),
        (0, 0, "100%"),
    ],
)
def test_known_bounds(found, tried, said):
    assert as_percent(upper_bound(found, tried)) == said


@pytest.mark.parametrize(("found", "tried"), [(0, 7), (1, 93), (6, 7), (40, 100), (99, 100)])
def test_at_the_bound_so_clean_a_sample_comes_one_time_in_twenty(found, tried):
    rate = Fraction(upper_bound(found, tried))
    tail = sum(comb(tried, n) * rate**n * (1 - rate) ** (tried - n) for n in range(found + 1))

    assert float(tail) == pytest.approx(0.05, abs=1e-8)
