import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewqueue.lib import jsontext, large_json

ROWS = [{"id": n, "a": "b"} for n in range(20_000)]
PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    PLAIN | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=15,
)


@pytest.fixture(scope="class")
def tiny_limits():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"LARGE": 4, "SMALL": 6, "WIDE": 3, "MOST_STEPS": 30}.items():
            patch.setattr(large_json, name, value)
        yield


def outcome(load, text):
    try:
        return repr(load(text))
    except json.JSONDecodeError as error:
        return str(error)


@pytest.mark.usefixtures("tiny_limits")
class TestAgainstTheJsonModule:
    @settings(max_examples=150, deadline=None)
    @given(VALUES, st.sampled_from([None, 1]), st.integers(0), st.sampled_from(',:[]{}" 1'))
    def test_any_text_is_read_alike(self, value, indent, place, slip):
        text = json.dumps([value, {"again": value}], indent=indent)
        place %= len(text)
        before, after = text[:place], text[place + 1 :]
        with large_json.sharing():
            for each in (text, before, before + after, before + slip + after, text + slip):
                assert outcome(large_json.load, each) == outcome(json.loads, each)

    @settings(max_examples=100, deadline=None)
    @given(VALUES)
    def test_any_value_is_written_alike(self, value):
        with large_json.sharing():
            [loaded] = large_json.load(jsontext.dump([value]))
            whole = {"once": loaded, 2: [loaded, (), {}, value]}
            assert large_json.dump(whole) == jsontext.dump(whole)


def test_a_repeated_value_is_built_once():
    state = large_json.load(jsontext.dump({"values": {"rows": ROWS}, "tasks": [{"args": ROWS}]}))
    assert state["values"]["rows"] == ROWS
    assert state["values"]["rows"] is state["tasks"][0]["args"]


def test_another_thread_shares_a_value_only_while_it_is_in_use():
    text, found = jsontext.dump([ROWS]), []
    with large_json.sharing():
        [rows] = large_json.load(text)
        other = threading.Thread(target=lambda: found.extend(large_json.load(text)))
        other.start()
        other.join()
    assert found[0] is rows
    assert large_json.load(text)[0] is not rows


def test_the_outermost_value_is_the_callers_own():
    text = jsontext.dump(ROWS)
    with large_json.sharing():
        large_json.load(text).clear()
        assert large_json.load(text) == ROWS


def test_work_on_many_values_keeps_only_the_latest(monkeypatch):
    monkeypatch.setattr(large_json, "MOST_KEPT", 3 * large_json.LARGE)
    with large_json.sharing() as kept:
        for letter in "abcdef":
            large_json.load(jsontext.dump([letter * large_json.LARGE]))
        assert [piece.value[0] for piece in kept] == ["e", "f"]


def test_a_number_that_a_server_would_round_stays_exact_in_our_own_text():
    text = jsontext.dump([[2**70 + 1, *ROWS]])
    with large_json.sharing():
        assert large_json.load(text, json.JSONDecoder(parse_int=float))[0][0] == 2.0**70
        assert large_json.load(text)[0][0] == 2**70 + 1


def test_outside_text_is_never_written_as_it_came():
    with large_json.sharing():
        value = large_json.load(json.dumps([["é", *ROWS]], ensure_ascii=False), json.JSONDecoder())
        assert large_json.dump(value) == jsontext.dump(value)
