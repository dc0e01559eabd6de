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
