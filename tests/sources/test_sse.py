import pytest

from reviewqueue.sources.sse import Event, parse


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_an_event_is_the_same_wherever_its_bytes_are_split(end):
    stream = end.join([b"\xef\xbb\xbfid: 1-0", b"event:a", b"data: b: c", b"data:d", b"", b""])

    for cut in range(len(stream)):
        assert list(parse([stream[:cut], b"", stream[cut:]])) == [Event(b"1-0", b"a", b"b: c\nd")]


def test_an_event_takes_nothing_from_the_one_before():
    assert list(parse([b"id: 1\nevent: a\ndata: b\n\ndata: c\n\n"]))[1] == Event(b"", b"", b"c")


def test_comments_and_unknown_fields_make_no_event():
    assert list(parse([b": ping\n\nretry: 5\n\n\n"])) == []


def test_an_event_that_is_cut_short_is_left_out():
    assert list(parse([b"data: a\n\ndata: b\r\n"])) == [Event(b"", b"", b"a")]


def test_an_event_is_given_before_the_next_piece_is_read():
    pieces = iter([b"data: a\n\n", b"later"])

    assert next(parse(pieces)).data == b"a"
    assert list(pieces) == [b"later"]
