import json

from hypothesis import given, settings
from hypothesis import strategies as st

from reviewqueue.sources.langgraph.run_events import Cursor, Progress, heard


def stream(events):
    frames = (f"event: custom\r\ndata: {json.dumps(n)}\r\nid: {ms}-0\r\n\r\n" for ms, n in events)
    return "".join(frames).encode()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.integers(1, 5), max_size=12), st.lists(st.integers(0, 500), max_size=6))
def test_each_event_is_heard_once_wherever_the_looks_are_cut(times, cuts):
    events = [(ms, number) for number, ms in enumerate(sorted(times))]
    cursor, found = Cursor(), []

    for cut in [*cuts, None]:
        replayed = stream(each for each in events if f"{each[0]}-0" > cursor.after)
        look = heard(replayed[:cut], cursor, ended=False)
        cursor, found = Cursor.parse(str(look.cursor)), found + list(look.events)

    assert found == [Progress(number) for _, number in events]


def test_events_that_come_again_after_the_replay_are_left_out():
    look = heard(stream([(1, "a"), (2, "b"), (1, "a"), (2, "b")]), Cursor(), ended=False)

    assert look.events == (Progress("a"), Progress("b"))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 4), st.sampled_from("ab")), max_size=8), st.data())
def test_a_word_that_the_server_repeats_is_heard_once_and_one_said_twice_is_heard_twice(said, data):
    events = sorted(said, key=lambda event: event[0])
    moments = st.lists(st.integers(0, len(events)), min_size=3, max_size=3)
    joined, replayed, left = sorted(data.draw(moments))

    first = heard(stream(events[:replayed] + events[joined:left]), Cursor(), ended=False)
    cursor, found = first.cursor, list(first.events)
    for _ in range(2):
        rest = stream(each for each in events if f"{each[0]}-0" > cursor.after)
        look = heard(rest, Cursor.parse(str(cursor)), ended=False)
        cursor, found = look.cursor, found + list(look.events)

    assert found == [Progress(word) for _, word in events]


def test_a_run_that_has_ended_is_heard_whole_in_one_look():
    look = heard(stream([(1, "ha"), (1, "ha"), (2, "!")]), Cursor().of_ended_run(), ended=True)

    assert look.events == (Progress("ha"), Progress("ha"), Progress("!"))
    assert Cursor.parse(str(look.cursor)) == look.cursor
