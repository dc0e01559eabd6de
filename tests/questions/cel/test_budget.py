import pytest

from reviewqueue.questions.cel import budget, results
from reviewqueue.questions.cel.errors import OverBudget
from reviewqueue.questions.cel.expression import Evaluator, evaluate

GIVEN = {"ns": list(range(300)), "text": "ab" * 50_000, "pattern": "(?i)" + r"\p{Any}" * 50}
GIVEN |= {"long": {"k" * 100_000: 1}, "huge": 10**4000, "seconds": "1s" * 1000}
DOUBLING = ".map(a, [a, a])" * 60


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(budget, "STEPS", 20_000)
    monkeypatch.setattr(results, "ALLOWANCE", 1000)


def test_a_filter_takes_the_same_steps_for_each_row(monkeypatch):
    for rows in (300, 3000):
        given = {"rows": [{"kg": n} for n in range(rows)]}
        monkeypatch.setattr(budget, "STEPS", 7 * rows + 40)
        assert evaluate("rows.filter(r, r.kg > 100).size()", given) == rows - 101


@pytest.mark.parametrize(
    "source",
    [
        "ns.all(a, ns.all(b, a + b >= 0))",
        "ns.all(a, ns.all(b, a + b >= 0)) || true",
        "ns.all(a, ns.all(b, [a][b] == 1 || true))",
        "ns.exists(a, a + 300 in ns)",
        "ns.exists(a, text.contains(string(a)))",
        "size(['a']" + ".map(a, a + a)" * 60 + ")",
        "size([[1]]" + ".map(a, a + a)" * 60 + ")",
        f"[1]{DOUBLING} == [1]{DOUBLING}",
        f"[1]{DOUBLING}",
        "ns.map(a, text)",
        "[1u]" + ".map(a, a * a)" * 60,
        "text.matches('[ab]*a([ab]{20}){20}c')",
        r"ns.all(a, !string(a).matches(r'\w{50}'))",
        "'a'.matches(pattern)",
        "'a'.matches(r'(?i)[" + r"\p{Any}" * 9 + "]')",
        "'a'.matches(r'(?i)" + r"[[a]b-\x{10ffff}]" * 9 + "')",
        r"'a'.matches(r'(?x)(\w{10}) {20}')",
        "ns.all(a, [long, a] == [long, a])",
        "ns.all(a, {a: 1}[huge] == 1 || true)",
        "ns.all(a, duration([seconds, a][0]) > duration('0s'))",
    ],
    ids=lambda each: each[:50],
)
def test_work_and_memory_stop_at_the_budget(source):
    with pytest.raises(OverBudget):
        evaluate(source, GIVEN)


def test_one_search_gets_only_a_part_of_the_budget(monkeypatch):
    monkeypatch.setattr(budget, "STEPS", 1_000_000)

    with pytest.raises(OverBudget, match="for one matches"):
        evaluate("text.matches('a[ab]{900}c')", GIVEN)


def test_the_results_of_one_evaluator_share_a_limit():
    evaluator, given = Evaluator(), {"ns": GIVEN["ns"]}

    assert [evaluator.evaluate("ns", given) for _ in range(4)] == [given["ns"]] * 4
    with pytest.raises(OverBudget):
        evaluator.evaluate("ns", given)


def test_a_large_value_passes_through_and_an_ordinary_search_fits():
    assert evaluate("[text, text.matches('(?i)drop table')]", GIVEN) == [GIVEN["text"], False]


def test_work_that_is_the_same_for_each_element_is_done_once():
    assert evaluate("ns.all(a, a < size(ns.map(b, b + 1)))", GIVEN) is True


def test_a_kept_result_is_used_only_for_the_same_values():
    evaluator, source = Evaluator(), "ns.filter(n, n < most).size() + size(name)"

    for turn in range(100):
        given = {"ns": GIVEN["ns"], "most": 1 + turn % 2, "name": "a" * (turn % 3)}
        assert evaluator.evaluate(source, given) == 1 + turn % 2 + turn % 3
    assert evaluator.evaluate(source, given | {"ns": [-1] * 50}) == 50
    assert evaluate("[1, 2].map(a, ns.map(b, a)[0])", GIVEN) == [1, 2]
