"""The real ASGI application, called in this process."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.db import connection

from inbox import asgi
from inbox.accounts.models import Token
from reviewqueue.api import long_polls
from reviewqueue.queue import changes
from tests.push.agents import YES

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_wait_holds_no_thread_and_ends_with_the_answer_the_time_or_the_server(desk, monkeypatch):
    monkeypatch.setattr(long_polls, "LOOK_SECONDS", 0.01)
    answered, unanswered = desk.agent.ask("a"), desk.agent.ask("b")
    waiting = asgi.long_polls._waiting

    async def aside(work):
        await asyncio.to_thread(lambda: (work(), connection.close()))

    async def scenario(client):
        def poll(item, seconds=30):
            path = f"/api/v1{desk.agent.items}/{item.pk}/answer?wait={seconds}"
            return asyncio.ensure_future(client.get(path))

        async def until_waiting(count):
            while len(waiting) != count:
                await asyncio.sleep(0.01)

        assert (await poll(unanswered, 0.05)).json()["status"] == "open"
        polls, other = [poll(answered) for _ in range(10)], poll(unanswered)
        await until_waiting(11)
        # Django gives each request a pool of one thread, which takes a moment to end.
        while any("ThreadPool" in each.name for each in set(threading.enumerate()) - before):
            await asyncio.sleep(0.01)
        assert len(waiting) == 11

        await aside(lambda: (desk.decide(answered, YES), desk.deliver()))
        assert [(await each).json()["resume"] for each in polls] == ["yes"] * 10
        assert not other.done()

        await aside(Token.objects.all().delete)
        monkeypatch.setattr(changes.closing, "is_set", lambda: True)
        assert (await other).status_code == 401

    async def run():
        headers = {"Authorization": f"Bearer {desk.agent.token}"}
        transport = httpx.ASGITransport(asgi.application)
        async with httpx.AsyncClient(
            transport=transport, base_url="http://localhost", headers=headers
        ) as client:
            await asyncio.wait_for(scenario(client), 25)

    before = set(threading.enumerate())
    run_in_thread(run)


def run_in_thread(main):
    """Playwright may have an event loop running in this one."""
    with ThreadPoolExecutor(1, "loop") as pool:
        pool.submit(lambda: asyncio.run(main())).result()
