"""The two requests that these tests make of a source."""

from reviewqueue.sources.base import Snapshot

ID = "a" * 32


def listing(source):
    return source.threads(paused_only=True, offset=0, limit=10)


def resume(source, answers=None, last_check=lambda: None, **inherited):
    snapshot = Snapshot("t1", (), busy=False, inherited={"assistant_id": "pay", **inherited})
    return source.resume(snapshot, {ID: "yes"} if answers is None else answers, ["m1"], last_check)
