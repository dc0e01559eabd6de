"""The two calls, in their sync and async forms."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

import httpx

from .asking import Question, answers_to
from .encoding import plain
from .exchange import Address
from .reporting import Reporter
from .running import Runner
from .waiting import Awaiting, Blocking, Waiting, finish

# Not "sync" by default: LangGraph 1.3 then fails in any subgraph with checkpointer=False.
Durability = Literal["sync", "async"]


class _Inbox:
    def __init__(self, url: str, inbox: str, *, token: str) -> None:
        """`url` is the site's, `inbox` the slug of a push inbox, and `token` that inbox's."""
        self._address = Address.of(url, inbox, token)

    def _runner(
        self,
        waiting: Waiting,
        graph: Any,
        config: Mapping[str, Any],
        options: Mapping[str, Any],
        timeout: float | None,
    ) -> Runner:
        reporter = Reporter(self._address, waiting)
        ask = partial(
            answers_to,
            address=self._address,
            waiting=waiting,
            timeout=timeout,
            item_ids=reporter.item_ids,
        )
        return Runner(graph, config, options, waiting, ask, reporter)


class Client(_Inbox):
    def ask(
        self,
        payload: Any,
        *,
        key: str | None = None,
        thread_id: str | None = None,
        response_schema: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> Any:
        """Wait for the answer, and give it as interrupt() would. Without one, raise InboxError.

        The same key and payload find the same item, and its answer, after a restart.
        """
        question = _question(key, payload, thread_id, response_schema, metadata)
        with httpx.Client() as http:
            return finish(answers_to([question], self._address, Blocking(http), timeout))[0]

    def run(
        self,
        graph: Any,
        input: Any,
        config: Mapping[str, Any],
        *,
        context: Any = None,
        durability: Durability | None = None,
        turn: str | None = None,
        timeout: float | None = None,
    ) -> Any:
        """Like graph.invoke(), but to the end: the inbox answers each interrupt.

        After a crash, the same call carries on. `turn` names the input, for one that is repeated
        on purpose or differs between starts. `timeout` is for each pause.
        """
        options = {"context": context, "durability": durability}
        with httpx.Client() as http:
            runner = self._runner(Blocking(http), graph, config, options, timeout)
            return finish(runner.run(input, turn))


class AsyncClient(_Inbox):
    async def ask(
        self,
        payload: Any,
        *,
        key: str | None = None,
        thread_id: str | None = None,
        response_schema: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> Any:
        """As Client.ask."""
        question = _question(key, payload, thread_id, response_schema, metadata)
        async with httpx.AsyncClient() as http:
            return (await answers_to([question], self._address, Awaiting(http), timeout))[0]

    async def run(
        self,
        graph: Any,
        input: Any,
        config: Mapping[str, Any],
        *,
        context: Any = None,
        durability: Durability | None = None,
        turn: str | None = None,
        timeout: float | None = None,
    ) -> Any:
        """As Client.run, through graph.ainvoke()."""
        options = {"context": context, "durability": durability}
        async with httpx.AsyncClient() as http:
            runner = self._runner(Awaiting(http), graph, config, options, timeout)
            return await runner.run(input, turn)


def _question(
    key: str | None, payload: Any, thread_id: str | None, response_schema: Any, metadata: Any
) -> Question:
    return Question(
        None if key is None else str(key),
        plain(payload, "The payload"),
        None if thread_id is None else str(thread_id),
        plain(response_schema, "The response_schema"),
        plain(metadata, "The metadata"),
    )
