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
