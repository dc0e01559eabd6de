"""Real graphs, with a dict where the inbox would be. test_clients.py uses the real inbox."""

import itertools

import pytest
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from inbox.client import Closed, ThreadConflict
from inbox.client.running import Runner
from inbox.client.waiting import Blocking, finish
from tests.client import graphs
from tests.client.graphs import in_turn, once, pay

CONFIG = {"configurable": {"thread_id": "176-12345675"}}


class Reviewer:
    """Gives each new key the next answer, and a known key its old one."""

    def __init__(self, answers=None, at_breakpoint="yes", meanwhile=lambda: None):
        self.fresh = itertools.count(1) if answers is None else iter(answers)
        self.at_breakpoint, self.meanwhile = at_breakpoint, meanwhile
        self.answers, self.breakpoints = {}, {}

    async def __call__(self, questions):
        self.meanwhile()
        return [self.answer(each) for each in questions]

    def answer(self, question):
        if question.key.endswith(":breakpoint"):
            self.breakpoints[question.key] = question.payload
            return self.at_breakpoint
        if question.key not in self.answers:
            self.answers[question.key] = next(self.fresh)
        return self.answers[question.key]

    def run(self, graph, input, turn=None, config=CONFIG):
        return finish(Runner(graph, config, {}, Blocking(None), self).run(input, turn))


class Crash(BaseException):
    pass


class Mortal(InMemorySaver):
    """Keeps so many writes and loses the rest, as when its process is killed."""

    writes_left = float("inf")

    def put(self, *args):
        self._spend()
        return super().put(*args)

    def put_writes(self, *args, **options):
        self._spend()
        return super().put_writes(*args, **options)

    def _spend(self):
        self.writes_left -= 1
        if self.writes_left < 0:
            raise Crash


@pytest.mark.parametrize("shape", graphs.ASKERS)
def test_each_asking_gets_its_own_answer_once_wherever_the_process_dies(shape):
    build, count = graphs.ASKERS[shape]
    graph = build().compile(checkpointer=Mortal())
    for writes in itertools.count():
        graph.checkpointer, reviewer, crashed = Mortal(), Reviewer(), False
        graph.checkpointer.writes_left = writes
        try:
            reviewer.run(graph, {"amount": 5})
        except Crash:
            crashed = True
        graph.checkpointer.writes_left = float("inf")
        got = reviewer.run(graph, {"amount": 5})["got"]
        assert sorted(got) == sorted(reviewer.answers.values()) == [*range(1, count + 1)], writes
        history = graph.get_state_history(CONFIG)
        assert [state.metadata["source"] for state in history].count("input") == 1
        assert not reviewer.breakpoints or "hidden" in shape
        if not crashed:
            break
    assert writes > 4


def test_a_new_process_that_reuses_a_thread_id_is_asked_afresh():
    reviewer = Reviewer([None, False])
    results = [reviewer.run(in_turn(once).compile(InMemorySaver()), {}) for _ in range(2)]
    assert results == [{"got": [None]}, {"got": [False]}]


def test_an_answer_that_a_failing_node_took_does_not_answer_its_next_question():
    failures = [ConnectionError()]

    def flaky(state):
        first = interrupt("First?")
        if failures:
            raise failures.pop()
        return {"got": [first, interrupt("Second?")]}

    graph, reviewer = in_turn(flaky).compile(InMemorySaver()), Reviewer()
    with pytest.raises(ConnectionError):
        reviewer.run(graph, {})
    assert reviewer.run(graph, {}) == {"got": [1, 2]}


def test_a_subgraph_without_a_checkpointer_runs_but_cannot_ask():
    child = in_turn(pay).compile(checkpointer=False)
    graph = in_turn(once, ("tool", graphs.hidden(child))).compile(InMemorySaver())
    assert Reviewer().run(graph, {}) == {"got": [1, "paid"]}

    graph = in_turn(("child", in_turn(once).compile(checkpointer=False))).compile(InMemorySaver())
    with pytest.raises(ThreadConflict, match="did not take"):
        Reviewer([1]).run(graph, {})


def test_the_functional_api_is_run_too():
    @task
    def confirm(amount):
        return interrupt(f"Pay {amount}?")

    @entrypoint(checkpointer=InMemorySaver())
    def payments(amounts):
        return [*(confirm(each).result() for each in amounts), interrupt("Done?")]

    reviewer = Reviewer()
    assert reviewer.run(payments, [5, 5]) == reviewer.run(payments, [5, 5]) == [1, 2, 3]


def test_another_input_or_turn_starts_the_thread_again_and_the_same_one_does_not():
    builder = StateGraph(MessagesState).add_node("echo", lambda state: {}).add_edge(START, "echo")
    graph, reviewer = builder.compile(InMemorySaver()), Reviewer()
    hello, again = {"messages": [HumanMessage("Hello")]}, {"messages": [("user", "Again")]}
    calls = [(hello, None), (hello, None), (again, None), (again, "3"), (again, "3"), (None, None)]
    lengths = [len(reviewer.run(graph, *call)["messages"]) for call in calls]
    assert lengths == [1, 1, 2, 3, 3, 3]


def test_a_paused_thread_takes_no_new_input_but_can_be_carried_on():
    graph, reviewer = in_turn(once).compile(InMemorySaver()), Reviewer()
    graph.invoke({"amount": 5}, CONFIG)
    with pytest.raises(ThreadConflict, match="another input"):
        reviewer.run(graph, {"amount": 6})
    assert reviewer.run(graph, None) == {"amount": 5, "got": [1]}


@pytest.mark.parametrize("change", ["edited", "answered"])
def test_an_answer_is_not_applied_to_a_thread_that_changed_meanwhile(change):
    graph = in_turn(graphs.twice).compile(InMemorySaver())
    changes = {
        "edited": lambda: graph.update_state(CONFIG, {"amount": 9000}),
        "answered": lambda: graph.invoke(Command(resume="elsewhere"), CONFIG),
    }

    def meanwhile():
        if graph.get_state(CONFIG).interrupts:
            changes[change]()

    reviewer = Reviewer(meanwhile=meanwhile)
    with pytest.raises(ThreadConflict, match="changed"):
        reviewer.run(graph, {"amount": 5})
    assert graph.get_state(CONFIG).values["got"] == []


def guarded(*nodes):
    return in_turn(*nodes, pay).compile(interrupt_before=["pay"])


BREAKPOINTS = {
    "before": lambda saver: in_turn(once, pay).compile(saver, interrupt_before=["pay"]),
    "after": lambda saver: in_turn(once, pay).compile(saver, interrupt_after=["once"]),
    "in a subgraph": lambda saver: in_turn(("child", guarded(once))).compile(saver),
    "hidden": lambda saver: in_turn(("tool", graphs.hidden(guarded(once)))).compile(saver),
    "hidden behind a question": lambda saver: in_turn(
        ("tool", graphs.asks_then_calls(guarded()))
    ).compile(saver),
    "beside a question": lambda saver: graphs.side_by_side(once=once, child=guarded()).compile(
        saver
    ),
}


@pytest.mark.parametrize("where", BREAKPOINTS)
def test_a_breakpoint_is_passed_only_on_a_yes_even_after_a_restart(where):
    graph, reviewer = BREAKPOINTS[where](InMemorySaver()), Reviewer(at_breakpoint="no")
    for _ in range(2):
        with pytest.raises(Closed, match="breakpoint"):
            reviewer.run(graph, {"amount": 5})
    assert "paid" not in graph.get_state(CONFIG).values["got"]
    [asked] = reviewer.breakpoints.values()
    assert "pay. Continue? (yes/no)" in asked["question"]
    assert asked["state"]["amount"] == 5
    reviewer.at_breakpoint = "yes"
    assert sorted(reviewer.run(graph, {"amount": 5})["got"], key=str) == [1, "paid"]


@pytest.mark.parametrize(
    ("saver", "input", "config", "words"),
    [
        (None, {}, CONFIG, "checkpointer"),
        (InMemorySaver(), {}, {}, "thread_id"),
        (InMemorySaver(), {}, {"configurable": {"thread_id": "1", "checkpoint_id": "1"}}, "replay"),
        (InMemorySaver(), Command(resume="yes"), CONFIG, "come from the inbox"),
    ],
)
def test_a_call_that_cannot_be_safe_is_refused(saver, input, config, words):
    with pytest.raises(ValueError, match=words):
        Reviewer().run(in_turn(once).compile(saver), input, config=config)
