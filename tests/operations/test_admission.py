import asyncio
from types import SimpleNamespace

import pytest

from inbox.server import admission
from reviewqueue.core.admission import LARGE_BYTES, NotAdmitted, require_room

MEDIUM, LARGE = admission.SMALL_BYTES + 1, LARGE_BYTES + 1


class Server:
    """Its views run until they are let go. One whose path starts with /item reads a large item."""

    def __init__(self):
        self.gate, self.entered, self.replies = admission.Admission(self.app), {}, {}
        self.let_go, self.hang_up, self.tasks = asyncio.Event(), asyncio.Event(), []

    async def app(self, scope, receive, send):
        body = (await receive())["body"]
        try:
            require_room(SimpleNamespace(scope=scope), LARGE * scope["path"].startswith("/item"))
        except NotAdmitted:
            return await send({"status": "only for the gate"})
        self.entered[scope["path"]] = len(body)
        await self.let_go.wait()
        if scope["path"] == "/fails":
            raise ValueError
        await send({"status": 200})

    async def request(self, path, size=0, *, stalls=False, reads=True):
        chunks = [
            {"type": "http.request", "body": b"x" * (size - size // 2), "more_body": stalls},
            {"type": "http.request", "body": b"x" * (size // 2), "more_body": True},
        ]

        async def receive():
            if chunks:
                return chunks.pop()
            await self.hang_up.wait()
            return {"type": "http.disconnect"}

        async def send(message):
            self.replies.setdefault(path, message)
            if not reads:
                await asyncio.Event().wait()

        self.tasks.append(asyncio.create_task(self.gate({"path": path}, receive, send)))
        await self.settle()

    async def settle(self):
        for _ in range(50):
            await asyncio.sleep(0)

    async def finish(self):
        self.let_go.set()
        await self.settle()
        for task in self.tasks:
            task.cancel()
        await asyncio.gather(*self.tasks, return_exceptions=True)


def served(*requests):
    """Who had entered while all views were at work, and the server after they have ended."""

    async def run():
        server = Server()
        for path, size, options in requests:
            await server.request(path, size, **options)
        at_first = list(server.entered)
        await server.finish()
        return at_first, server

    return asyncio.run(run())


def test_large_bodies_take_turns_while_others_go_ahead():
    sizes = {"/a": LARGE, "/b": LARGE, "/c": LARGE, "/form": MEDIUM, "/small": 9, "/item/1": 0}
    at_first, server = served(*((path, size, {}) for path, size in sizes.items()))
    assert at_first == ["/a", "/form", "/small", "/item/1"]
    assert server.entered == sizes
    assert list(server.entered)[-2:] == ["/b", "/c"]


def test_reads_of_large_items_take_turns():
    at_first, server = served(("/item/1", 0, {}), ("/item/2", 0, {}), ("/page", 0, {}))
    assert at_first == ["/item/1", "/page"]
    assert [reply["status"] for reply in server.replies.values()] == [200] * 3


@pytest.mark.parametrize(
    ("path", "options"),
    [("/stalls", {"stalls": True}), ("/deaf", {"reads": False}), ("/fails", {})],
)
def test_nobody_keeps_a_turn_from_the_next(path, options):
    _, server = served((path, 3 * LARGE, options), ("/next", LARGE, {}))
    assert server.replies["/next"]["status"] == 200


def test_one_that_has_waited_too_long_is_told_when_to_come_back(monkeypatch):
    monkeypatch.setattr(admission, "LONGEST_WAIT_SECONDS", 0)
    _, server = served(("/a", LARGE, {}), ("/api/v1/b", LARGE, {}))
    refusal = server.replies["/api/v1/b"]
    assert (refusal["status"], list(server.entered)) == (503, ["/a"])
    assert {(b"retry-after", b"3"), (b"content-type", b"application/json")} < {*refusal["headers"]}


def test_an_upload_that_stays_silent_is_ended(monkeypatch):
    monkeypatch.setattr(admission, "SILENCE_SECONDS", 0)
    _, server = served(("/stalls", LARGE, {"stalls": True}))
    assert (server.replies["/stalls"]["status"], server.entered) == (408, {})


def test_one_that_hangs_up_while_it_waits_is_never_run():
    async def run():
        server = Server()
        await server.request("/a", LARGE)
        await server.request("/gone", LARGE)
        server.hang_up.set()
        await server.settle()
        await server.finish()
        return server

    assert list(asyncio.run(run()).entered) == ["/a"]


@pytest.mark.parametrize("moments", range(8))
def test_one_that_is_cancelled_as_its_turn_comes_passes_it_on(moments):
    async def run():
        server = Server()
        for path in ("/a", "/cancelled", "/next"):
            await server.request(path, LARGE)
        server.let_go.set()
        for _ in range(moments):
            await asyncio.sleep(0)
        server.tasks[1].cancel()
        await server.finish()
        return server

    assert "/next" in asyncio.run(run()).entered


def test_each_read_of_a_large_item_waits_for_its_turn(make_item, cast, monkeypatch):
    def no_room(request, size):
        raise NotAdmitted("No room.")

    item, page, api = f"/items/{make_item().pk}", cast.admin.client(), cast.admin.api()
    monkeypatch.setattr("reviewqueue.core.admission.require_room", no_room)

    replies = [page.get(item + end) for end in ("/", "/payload/", "/story/", "/parts/0/folds/0/")]
    replies += [api("GET", path) for path in ("/items", item, f"{item}/story")]

    assert [each.status_code for each in replies] == [503] * 7
