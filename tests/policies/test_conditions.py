import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewqueue.lib.errors import Invalid
from reviewqueue.policies.conditions import Row, read, write
from reviewqueue.questions.cel.errors import BadExpression
from reviewqueue.questions.cel.expression import evaluate


@pytest.mark.parametrize(
    ("comparison", "value", "holds_for", "not_for"),
    [
        ("more", "1000", [1001, 1000.5, "1250.00"], [1000, "999"]),
        ("at_least", "-0.5", [-0.5, 0], [-1]),
        ("less", "10", [9.99, "9"], [10]),
        ("at_most", "10", [10, 10.0], ["10.01"]),
        ("is", "5", [5, 5.0, "5"], [6, None, [5]]),
        ("is", "true", [True, "true"], [False, 1]),
        ("is", "a, b", ["a, b"], ["a"]),
        ("is_not", "5", [6, "five"], [5, "5"]),
        ("among", "EUR, 7", ["EUR", 7], ["eur", "EUR, 7"]),
        ("not_among", "EUR, USD", ["GBP"], ["USD"]),
        ("contains", "it's", ["so it's"], ["its"]),
        ("lacks", "b", ["a"], ["abc"]),
        ("starts", "b", ["bc"], ["ab"]),
        ("ends", "@example.com", ["ops@example.com"], ["ops@example.com.example.org"]),
    ],
)
def test_a_row_means_what_it_says_and_loads_back(comparison, value, holds_for, not_for):
    rows = [Row("payee.in.bank name", comparison, value)]
    when = write(rows)

    results = [
        evaluate(when, {"args": {"payee": {"in": {"bank name": each}}}})
        for each in holds_for + not_for
    ]

    assert results == [True] * len(holds_for) + [False] * len(not_for)
    assert read(when) == (rows, "")


@pytest.mark.parametrize("amount", ["1,000", "NaN", None, True])
def test_an_amount_that_is_no_number_is_neither_small_nor_large(amount):
    with pytest.raises(BadExpression):
        evaluate(write([Row("amount", "less", "50")]), {"args": {"amount": amount}})


typed = st.text(st.sampled_from("a1 '\"\\&|()[]/é"), min_size=1).filter(lambda t: t == t.strip())


@settings(derandomize=True, max_examples=60, deadline=None)
@given(key=typed, value=typed)
def test_whatever_is_typed_stays_text(key, value):
    rows = [Row(key, "is", value), Row("VALUE", "contains", value)]
    when = write(rows, "true || false // why")

    assert evaluate(when, {"args": {key: value, "VALUE": value}}) is True
    assert evaluate(when, {"args": {key: value + "x", "VALUE": value}}) is False
    assert read(when) == (rows, "true || false // why")


@pytest.mark.parametrize(
    "when",
    [
        "args.amount > 5",
        "double(args.amount) > 5 || true",
        "double(args.amount) > 5 && (true\n) || (true\n)",
        "double(args.amount) > 5 + 1",
        "args.amount in [5]",
        "args['a.b'].contains('x')",
        "args.note.contains(' padded ')",
    ],
)
def test_cel_that_rows_would_alter_stays_cel(when):
    assert read(when) == ([], when)


@pytest.mark.parametrize(
    "row", [Row("", "is", "5"), Row("a", "more", "1,000"), Row("a", "contains", ""), Row("a", "?")]
)
def test_a_half_written_row_is_refused(row):
    with pytest.raises(Invalid):
        write([row])
