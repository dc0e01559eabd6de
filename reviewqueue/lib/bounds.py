"""How high a rate could really be, given a sample of it."""

from math import exp, lgamma, log, log1p

CHANCE = 0.05  # Of a sample this clean, were the rate at its bound.


def upper_bound(found: int, tried: int) -> float:
    """Clopper and Pearson's exact bound, one-sided, at 95%. SciPy is too large to add for it."""
    if found >= tried:
        return 1.0
    low, high = found / tried, 1.0
    for _ in range(40):
        rate = (low + high) / 2
        low, high = (rate, high) if _at_most(found, tried, rate) > CHANCE else (low, rate)
    return high


def as_percent(bound: float) -> str:
    """To a tenth, but never down to a whole number: "5%" means that it is within 5%."""
    tenths = round(1000 * bound)
    if tenths % 10 == 0 and tenths < 1000 * bound - 1e-6:
        tenths += 1
    return f"{tenths / 10:g}%"


def _at_most(found: int, tried: int, rate: float) -> float:
    """The binomial's lower tail. The rate is above the sample's, so each term is smaller."""
    ways = lgamma(tried + 1) - lgamma(found + 1) - lgamma(tried - found + 1)
    total = term = exp(ways + found * log(rate) + (tried - found) * log1p(-rate))
    for count in range(found, 0, -1):
        term *= count * (1 - rate) / ((tried - count + 1) * rate)
        total += term
        if term <= total * 1e-15:
            break
    return total
