"""Runs a compiled graph to its end. It keeps no state: the checkpoints say what is next."""

import copy
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from .asking import Question
from .encoding import digest, plain
from .errors import Closed, NotJson, ThreadConflict
from .reporting import Reporter
from .thread_state import TURN_KEY, Asking, ThreadState, state_of
from .waiting import Waiting

Ask = Callable[[Sequence[Question]], Awaitable[list[Any]]]


class Runner:
    def __init__(
        self,
        graph: Any,
        config: Mapping[str, Any],
        options: Mapping[str, Any],
        waiting: Waiting,
        ask: Ask,
        reporter: Reporter | None = None,
    ) -> None:
        if find_spec("langgraph") is None:
            missing = "run needs LangGraph, which is not installed. Run: pip install langgraph"
            raise ModuleNotFoundError(missing, name="langgraph")
        configurable = config.get("configurable") or {}
        if not hasattr(getattr(graph, "checkpointer", None), "get_tuple"):
            raise ValueError("The graph cannot pause. Compile it with a checkpointer.")
        if configurable.get("thread_id") in (None, ""):
            raise ValueError("The config needs {'configurable': {'thread_id': ...}}.")
        if configurable.get("checkpoint_id") or configurable.get("checkpoint_ns"):
            raise ValueError("Leave the checkpoint out of the config: it would replay old answers.")
        self.graph, self.config, self.options = graph, config, options
        self.waiting, self.ask, self.reporter = waiting, ask, reporter
        self.thread_id = str(configurable["thread_id"])
        self.turn: str | None = None
        self.answered: dict[str, str] = {}  # Names the items that were answered last.

    async def run(self, input: Any, turn: str | None) -> Any:
        from langgraph.types import Command

        if isinstance(input, Command):
            raise ValueError("Answers come from the inbox. Give the graph's input, or None.")
        thread_state = await self._read(report=True)
        self.turn = thread_state.turn if input is None else _name_of(input, turn)
        answered = None
        if self.turn != thread_state.turn:
            if thread_state.unfinished:
                raise ThreadConflict(
                    f"Thread {self.thread_id} has not finished with another input. "
                    "Run it with that input, or with None, before you give it a new one."
                )
            # LangGraph writes ids into messages, which would make the same input a new turn.
            result = await self._invoke(copy.deepcopy(input) if turn is None else input)
        else:
            # Running it with no answers makes each task ask what it is really waiting for.
            askings = () if thread_state.unsettled else thread_state.askings
            halted = bool(thread_state.halted) and self._may_have_breakpoints(thread_state)
            result = await self._go_on(thread_state, askings, halted)
            answered = thread_state if askings else None
        while (now := await self._read(report=True)).unfinished:
            if answered and now.got_no_further_than(answered):
                raise ThreadConflict(
                    f"Thread {self.thread_id} did not take its answer. "
                    "A subgraph that asks must not be compiled with checkpointer=False."
                )
            answered = now
            result = await self._go_on(now, now.askings, bool(now.halted) or not now.askings)
        return result

    async def _go_on(
        self, thread_state: ThreadState, askings: Sequence[Asking], halted: bool
    ) -> Any:
        from langgraph.types import Command

        # Any run passes a breakpoint, even one that answers something else.
        gate = [self._breakpoint(thread_state)] if halted else []
        questions = [self._question(each) for each in askings]
        answers = await self.ask([*gate, *questions])
        if gate and answers.pop(0) != "yes":
            raise Closed(
                f"A reviewer chose not to let thread {self.thread_id} pass its breakpoint."
            )
        if (gate or askings) and await self._read() != thread_state:
            raise ThreadConflict(
                f"Thread {self.thread_id} changed while its question waited, so the answer was "
                "not applied. Run it again to ask whatever it asks now."
            )
        by_id = {each.interrupt_id: answer for each, answer in zip(askings, answers, strict=True)}
        if self.reporter:
            keys = [question.key for question in questions]
            self.answered = self.reporter.marker(dict(zip(keys, askings, strict=True)))
        try:
            return await self._invoke(Command(resume=by_id) if by_id else None)
        except Exception:
            with suppress(Exception):  # The caller needs the graph's error, not this one.
                await self._read(report=True)
            raise

    async def _invoke(self, input: Any) -> Any:
        marker = self.answered | ({} if self.turn is None else {TURN_KEY: self.turn})
        config = {**self.config, "metadata": {**(self.config.get("metadata") or {}), **marker}}
        return await self.waiting.call(self.graph, "invoke", input, config, **self.options)

    async def _read(self, *, report: bool = False) -> ThreadState:
        thread = {"configurable": {"thread_id": self.thread_id}}
        state = await self.waiting.call(self.graph, "get_state", self.config)
        checkpoints = await self.waiting.checkpoints(self.graph.checkpointer, thread)
        thread_state = state_of(state, checkpoints)
        if report and self.reporter:
            await self.reporter.report(self.graph, checkpoints, thread_state.turn, self.answered)
        return thread_state

    def _may_have_breakpoints(self, thread_state: ThreadState) -> bool:
        """If not, halted work was cut off by a crash, and needs no approval to go on."""
        known = dict(self.graph.get_subgraphs(recurse=True))
        return not known.keys() >= set(thread_state.subgraphs) or any(
            getattr(each, "interrupt_before_nodes", ())
            or getattr(each, "interrupt_after_nodes", ())
            for each in (self.graph, *known.values())
        )

    def _question(self, asking: Asking) -> Question:
        place = f"{asking.checkpoint_id}:{asking.task_id}:{asking.interrupt_id}"
        return Question(
            f"{self.thread_id}:{place}:{asking.answers_taken}",
            plain(asking.value, "The interrupt's value"),
            self.thread_id,
            plain(asking.response_schema, "The interrupt's response_schema"),
            {"node": asking.node},
        )

    def _breakpoint(self, thread_state: ThreadState) -> Question:
        nodes = ", ".join(thread_state.halted) or "its next step"
        state, *inner = plain(list(thread_state.states.values()), "The state")
        payload = {"question": f"Paused before {nodes}. Continue? (yes/no)", "state": state}
        return Question(
            f"{self.thread_id}:{digest(thread_state.checkpoint_ids)}:breakpoint",
            payload | ({"subgraph_states": inner} if inner else {}),
            self.thread_id,
        )


def _name_of(input: Any, turn: str | None) -> str:
    if turn is not None:
        return str(turn)
    try:
        return digest(plain(input, "The input"))
    except NotJson as error:
        raise NotJson(f"{error} Or name this input with turn=.") from None
