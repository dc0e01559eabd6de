import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewqueue.fields.numbers import read_number
from reviewqueue.fields.text import Unreadable


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("1 200", 1200),
        ("1\u202f200\u00a0000", 1200000),
        ("12,5", 12.5),
        ("1,234.50", 1234.5),
        ("1.234,50", 1234.5),
        ("1 234,567", 1234.567),
        ("1'234.5", 1234.5),
        ("1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("0,125", 0.125),
        ("1234,567", 1234.567),
        ("1.25", 1.25),
        ("1.2340", 1.234),
        (" \u22125 ", -5),
        (".5", 0.5),
        ("1e22", 1e22),
        ("123456789012345678901234567890123", 123456789012345678901234567890123),
    ],
)
def test_a_number_with_one_reading_is_read(typed, number):
    assert repr(read_number(typed)) == repr(number)


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("1,234", "could be 1234 or 1.234"),
        ("1.250", r"could be 1250 or 1.25, as a point .* Type 1250 or 1.25\."),
        ("1.234", r"Type 1234 or 1.2340\."),
        ("-10,000", "could be -10000 or -10,"),
        ("0.12345678901234567890", "cannot be sent exactly"),
        ("9007199254740993.0", "cannot be sent exactly"),
        ("1e-999", "cannot be sent exactly"),
        ("1e999", "too large"),
        pytest.param("9" * 5000, "too many digits", id="long"),
        *[
            (typed, "Enter a number")
            for typed in ["12 5", "1,2,3", "1.234.5", "1,234,5", "$5", "nan", "1_0", "-", "e5"]
        ],
    ],
)
def test_any_other_is_refused_with_the_reason(typed, why):
    with pytest.raises(Unreadable, match=why):
        read_number(typed)


def test_a_whole_number_takes_no_fraction_and_no_doubtful_point():
    assert repr(read_number("12.0", whole=True)) == "12"
    with pytest.raises(Unreadable, match="no decimals"):
        read_number("12.5", whole=True)
    with pytest.raises(Unreadable, match="could be 1000 or 1,"):
        read_number("1.000", whole=True)


def test_three_decimals_replace_three_decimals_without_a_query():
    assert read_number("1.235", replacing="1.234") == 1.235
    with pytest.raises(Unreadable, match="could be 1235"):
        read_number("1.235", replacing="1200.5")


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers() | st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_as_it_is_drawn_reads_as_itself(number):
    assert repr(read_number(repr(number), replacing=repr(number))) == repr(number)
