from datetime import UTC, datetime, timedelta

from reviewqueue.notifications.grouping import ripe_at

START = datetime(2030, 1, 1, tzinfo=UTC)


def messages(arrivals):
    """When each goes out and how many it holds, for a worker that looks every second."""
    coming, waiting, sent = [START + timedelta(seconds=each) for each in arrivals], [], []
    for second in range(int(arrivals[-1]) + 60):
        now = START + timedelta(seconds=second)
        while coming and coming[0] <= now:
            waiting.append(coming.pop(0))
        if waiting and now >= ripe_at(len(waiting), waiting[0], waiting[-1]):
            sent.append((second, len(waiting)))
            waiting = []
    return sent


def test_one_item_is_told_within_seconds():
    assert messages([0]) == [(4, 1)]


def test_a_first_sync_that_stalls_between_pages_is_one_message():
    arrivals = [page * 15 + number * 0.05 for page in range(10) for number in range(100)]

    assert [count for _, count in messages(arrivals)] == [1000]


def test_neither_a_trickle_nor_a_flood_is_held_for_ever():
    assert messages(range(0, 600, 2))[0][0] <= 45
    assert messages([number / 20 for number in range(12_000)])[0][0] == 300
