from types import SimpleNamespace

from reviewqueue.db import pacing


def test_a_long_job_leaves_gaps_for_other_writers_and_stops_on_time(monkeypatch):
    done = []  # Each step, and each gap, takes an eighth of a second.
    clock = SimpleNamespace(monotonic=lambda: len(done) / 8, sleep=lambda _: done.append("gap"))
    monkeypatch.setattr(pacing, "time", clock)
    monkeypatch.setattr(pacing, "is_postgresql", lambda: False)

    for step in pacing.paced(range(100), seconds=0.8):
        done.append(step)

    assert done == [0, 1, "gap", 2, 3, "gap", 4]
