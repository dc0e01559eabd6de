import asyncio

from inbox.server import concurrency_limit


def test_requests_enter_in_order_and_a_stream_a_failure_or_a_slow_one_makes_way(monkeypatch):
    monkeypatch.setattr(concurrency_limit, "AT_ONCE", 1)
    entered = []

    async def app(scope, receive, send):
        entered.append(scope["path"])
        if scope["path"] == "/fails":
            raise ValueError
        if scope["path"] == "/streams":
            await send({})
        await asyncio.Event().wait()

    async def ignore(message):
        pass

    async def visit(*paths):
        gate = concurrency_limit.ConcurrencyLimit(app)
        tasks = [asyncio.create_task(gate({"path": path}, None, ignore)) for path in paths]
        for _ in range(50):
            await asyncio.sleep(0)
        for task in tasks:
            task.cancel()
        seen = list(entered)
        await asyncio.gather(*tasks, return_exceptions=True)
        entered.clear()
        return seen

    monkeypatch.setattr(concurrency_limit, "LONGEST_TURN_SECONDS", 60)
    seen = asyncio.run(visit("/streams", "/fails", "/slow", "/waits", "/healthz"))
    assert seen == ["/streams", "/fails", "/slow", "/healthz"]
    monkeypatch.setattr(concurrency_limit, "LONGEST_TURN_SECONDS", 0)
    assert asyncio.run(visit("/slow", "/waits")) == ["/slow", "/waits"]


def visit_with_refreshes(paths):
    """Gives the paths that entered, and the status and headers of each that was refused."""
    entered, refused = [], []

    async def app(scope, receive, send):
        entered.append(scope["path"])
        await asyncio.Event().wait()

    async def send(message):
        refused.extend(
            [(message["status"], dict(message["headers"]))] if "status" in message else []
        )

    async def visit():
        gate = concurrency_limit.ConcurrencyLimit(app)
        tasks = [asyncio.create_task(gate({"path": path}, None, send)) for path in paths]
        for _ in range(50):
            await asyncio.sleep(0)
        seen = list(entered)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        return seen

    return asyncio.run(visit()), refused


def test_a_burst_of_refreshes_leaves_room_for_a_decision(monkeypatch):
    monkeypatch.setattr(concurrency_limit, "LONGEST_TURN_SECONDS", 60)

    entered, refused = visit_with_refreshes(["/refresh/"] * 20 + ["/items/1/answer/"])

    assert (entered, refused) == (["/refresh/", "/items/1/answer/"], [])


def test_refreshes_are_refused_while_decisions_wait(monkeypatch):
    monkeypatch.setattr(concurrency_limit, "LONGEST_TURN_SECONDS", 60)

    entered, refused = visit_with_refreshes(["/items/1/answer/"] * 5 + ["/refresh/"] * 2)

    assert entered == ["/items/1/answer/"] * concurrency_limit.AT_ONCE
    assert [(status, headers[b"retry-after"]) for status, headers in refused] == [(503, b"3")] * 2
