"""Everything at once: a faulty network, dying processes, racing reviewers and an outside client."""

import itertools
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

import httpx
from langgraph_sdk.errors import ConflictError, NotFoundError

from tests.faults import proxy as faults
from tests.faults.launcher import WEB_STEPS, WORKER_STEPS
from tests.faults.ledger import OUTSIDER, RACE_NOTICE, Attempt, Ledger

# Each graph's input, and how many questions it asks.
GRAPHS = {
    "two_in_one": ({"first": "A?", "second": "B?"}, 2),
    "ask_twice": ({"payload": "A?"}, 2),
    "subgraph": ({"first": "A?", "second": "B?"}, 2),
    "parallel": ({"payloads": ["A?", "B?", "C?", "D?", "E?", "F?"]}, 6),
    # These call `look_up` whatever is decided, which shows that they have gone on.
    "effects": (None, 1),
    "effects_subgraph": (None, 1),
}
# For those two: how their gate behaves, and what reviewers choose. A gate that asks only "once"
# skips the answer, and so pays as first asked.
PAYMENTS = [
    ("once", "reject"),
    ("always", "reject"),
    ("always", "edit"),
    ("once", "edit"),
    ("once", "reject"),
    ("always", "approve"),
    ("once", "approve"),
]
OUTSIDE_EDIT = {"type": "edit", "edited_action": {"name": "pay", "args": {"memo": OUTSIDER}}}
KILLS = [*WORKER_STEPS, *WEB_STEPS, "worker at random", "web at random"]
REVIEWERS = ("reviewer-1", "reviewer-2")
STALL_SECONDS = 180


@dataclass(frozen=True)
class Weather:
    """The shares are of requests, or for the last two, of items."""

    decisions_per_kill: int = 50
    threads_at_once: int = 60
    faulty_reads: float = 0.01
    faulty_sends: float = 0.15
    lost_sends: float = 0.005
    overtaken_sends: float = 0.002
    latest_arrival: float = 40  # Seconds.
    raced: float = 0.15
    answered_outside: float = 0.03


@dataclass
class Case:
    """One thread, from its start until it is judged."""

    graph: str
    choice: str = ""  # For a graph that asks about a payment.
    attempts: list[Attempt] = field(default_factory=list)
    look_at: float = 0


def _is_settled(item, case):
    if item["status"] == "delivered" and case.choice:
        return item["parts"][0]["effect"] is not None
    return item["status"] in ("delivered", "superseded", "failed")


class Storm:
    def __init__(self, site, deployment, proxy, weather, seed):
        self.site, self.deployment, self.proxy, self.weather = site, deployment, proxy, weather
        self.dice, self.network_dice = random.Random(seed), random.Random(seed + 1)
        self.agents = {graph: deployment.assistant(graph) for graph in GRAPHS}
        self.ledger, self.cases, self.taken, self.decided = Ledger(), {}, set(), set()
        self.staged, self.kills, self.replies = Counter(), Counter(), Counter()
        self.unknown, self.sent_again = Counter(), 0
        self.enough = threading.Event()
        self._withheld, self._timers, self._tasks, self._doomed = [], [], [], {}
        self._numbers, self._graphs = itertools.count(), itertools.cycle(GRAPHS)
        self._payments = itertools.cycle(PAYMENTS)
        self._kills, self._next_kill = itertools.cycle(KILLS), 0
        self._pool, self._in_doubt, self._turns = ThreadPoolExecutor(6), set(), itertools.count()

    def run(self, decisions, report=lambda: None):
        self._open()
        self.proxy.choose = self._choose_fault
        with self._pool:
            self._turn_until(lambda: self._rage(decisions, report))
            # The network stays faulty until the last of the threads has come to rest.
            self._turn_until(self._at_rest)
            self.proxy.choose = lambda exchange: faults.relay
            for timer in self._timers:
                timer.join()
            self._attend()
            self._turn_until(lambda: self._at_rest() and all(map(self._is_complete, self.cases)))
        for thread in list(self.cases):
            if not self._is_complete(thread):
                self.ledger.lost.append(f"{thread} never finished: {self._items_of(thread)}")
            self._judge(thread, self._items_of(thread))
        return self.ledger

    def _open(self):
        self.webs = [self.site.start_web() for _ in range(2)]
        self.workers = [self.site.start_worker() for _ in range(3)]
        for name in REVIEWERS:
            self.site.add_user(name)
        for graph, agent in self.agents.items():
            slug = graph.replace("_", "-")
            self.site.add_inbox(self.webs[0], slug, self.proxy.url, agent.id)
            for name in REVIEWERS:
                path = f"/inboxes/{slug}/members/{name}"
                self.site.call(self.webs[0], "PUT", path, {}).raise_for_status()

    def _turn_until(self, done):
        """Gives up when nothing moves. Whatever is stuck then counts as lost."""
        progress, moved_at = None, 0
        while True:
            self._restart_the_dead()
            with suppress(httpx.HTTPError):
                self._review()
                self._close_finished_cases()
                if done():
                    return
            for task in [task for task in self._tasks if task.done()]:
                self._tasks.remove(task)
                task.result()
            if progress != (progress := (len(self.decided), len(self.cases))):
                moved_at = time.monotonic()
            elif time.monotonic() - moved_at > STALL_SECONDS:
                return
            time.sleep(0.3)

    def _rage(self, decisions, report):
        report()
        if len(self.decided) >= decisions or self.enough.is_set():
            return True
        for _ in range(self.weather.threads_at_once + len(self._in_doubt) - len(self.cases)):
            graph = next(self._graphs)
            thread = self.deployment.client.threads.create()["thread_id"]
            given, self.cases[thread] = GRAPHS[graph][0], Case(graph)
            if given is None:
                gate, self.cases[thread].choice = next(self._payments)
                payment = {"name": "pay", "args": {"memo": "asked", "gate": gate}}
                given = {"tool_calls": [payment, {"name": "look_up", "args": {}}]}
            self.deployment.client.runs.create(thread, self.agents[graph].id, input=given)
        while len(self.decided) >= self._next_kill and self._doom_one():
            self._next_kill += self.weather.decisions_per_kill
        return False

    def _at_rest(self):
        waiting = self._list("status=open") or self._list("status=decided")
        return not (waiting or self._tasks) and self.cases.keys() <= self._count_doubts()

    def _count_doubts(self):
        self._in_doubt = {item["thread_id"] for item in self._list("status=unknown")}
        return self._in_doubt

    def _doom_one(self):
        spared = [
            [each for each in group if each not in self._doomed]
            for group in (self.webs, self.workers)
        ]
        if not all(spared):
            return False
        step = next(self._kills)
        victim = self.dice.choice(spared[0 if step in (*WEB_STEPS, "web at random") else 1])
        self._doomed[victim] = step
        if step.endswith("at random"):
            self._after(self.dice.random(), lambda: victim.send(signal.SIGKILL))
        else:
            victim.trap(step)
        return True

    def _restart_the_dead(self):
        for group, start in (
            (self.webs, self.site.start_web),
            (self.workers, self.site.start_worker),
        ):
            for index, process in enumerate(group):
                if process.status() is not None:
                    assert process in self._doomed, process.log.read_text()
                    self.kills[self._doomed.pop(process)] += 1
                    group[index] = start()

    def _review(self):
        for item in self._list("status=open"):
            if item["id"] in self.taken or item["thread_id"] not in self.cases:
                continue
            self.taken.add(item["id"])
            if self.dice.random() < self.weather.answered_outside:
                self._start(self._answer_outside, item, self.dice.random())
            racers = 2 if self.dice.random() < self.weather.raced else 1
            for index in self.dice.sample(range(2), racers):
                self._start(self._answer, item, index)

    def _answer(self, item, index):
        text = f"answer-{next(self._numbers)}"
        answer = {
            "approve": {"choice": "approve"},
            "reject": {"choice": "reject", "text": text},
            "edit": {"choice": "edit", "args": {"memo": text}},
        }.get(self.cases[item["thread_id"]].choice, text)
        try:
            reply = self.site.decide(self.webs[index], item, answer, REVIEWERS[index]).status_code
        except httpx.TransportError:
            reply = None
        self.cases[item["thread_id"]].attempts.append(
            Attempt(text, item["id"], item["payload"], reply)
        )
        self.replies[reply] += 1
        if reply == 202:
            self.decided.add(item["id"])
        elif reply != 409:
            self.taken.discard(item["id"])  # If it is still open, someone tries again.

    def _answer_outside(self, item, hesitation):
        time.sleep(hesitation**3)
        thread = item["thread_id"]
        answer = {"decisions": [OUTSIDE_EDIT]} if self.cases[thread].choice else OUTSIDER
        with suppress(ConflictError, NotFoundError):
            for question in self.deployment.state(thread)["interrupts"]:
                if question["value"] == item["payload"]:
                    self.deployment.client.runs.create(
                        thread,
                        self.agents[self.cases[thread].graph].id,
                        command={"resume": {question["id"]: answer}},
                        multitask_strategy="reject",
                    )

    def _close_finished_cases(self):
        if next(self._turns) % 10 == 0:
            self._count_doubts()
        busy = {task.thread for task in self._tasks}
        for thread, case in list(self.cases.items()):
            if thread in busy or thread in self._in_doubt or not self._is_complete(thread):
                continue
            # Give the worker a moment to see what the graph has already recorded.
            case.look_at = case.look_at or time.monotonic() + 1
            if case.look_at < time.monotonic():
                items, case.look_at = self._items_of(thread), 0
                if all(_is_settled(item, case) for item in items):
                    self._judge(thread, items)
                    self.deployment.client.threads.delete(thread)  # It slows as it fills.

    def _attend(self):
        """Does what a person would under Needs attention, once nothing is still on its way."""
        for process in self._doomed:
            process.kill()
        self._kills_that_missed()
        for item in self._list("status=unknown"):
            if RACE_NOTICE in item["note"]:
                self.unknown["the outside client won the race, and that was detected"] += 1
                continue
            is_text = isinstance(item["resume"], str)  # Otherwise its thread asks only once.
            mark = (f'"{item["resume"]}"' if is_text else item["thread_id"]).encode()
            if "no trace" not in item["note"]:
                self.unknown[item["note"]] += 1
            elif any(mark in body for body in self._withheld):
                self.unknown["the proxy kept the request from the server"] += 1
            else:
                self.unknown[
                    "the worker was killed before its request left or before it noted a refusal"
                ] += 1
            self.sent_again += self.site.remedy(self.webs[0], item, "send_again").is_success

    def _kills_that_missed(self):
        missed = Counter(step for process, step in self._doomed.items() if not process.trapped)
        self._restart_the_dead()
        self.kills -= Counter({step: n for step, n in missed.items() if "random" not in step})

    def _judge(self, thread, items):
        received, runs = self.deployment.received(thread), self.deployment.runs(thread)
        case = self.cases.pop(thread)
        judge = self.ledger.judge_effects if case.choice else self.ledger.judge
        judge(case.attempts, items, received, runs)

    def _is_complete(self, thread):
        return len(self.deployment.received(thread)) >= GRAPHS[self.cases[thread].graph][1]

    def _choose_fault(self, exchange):
        dice, weather = self.network_dice, self.weather
        roll, slow = dice.random(), {"delayed": faults.delay(dice.random())}
        if exchange.step != "send":
            choices = faults.FAULTS | slow if roll < weather.faulty_reads else {}
        elif roll < weather.lost_sends:
            choices = faults.LOST_REQUESTS | {"held back": self._hold_back}
        elif roll < weather.lost_sends + weather.overtaken_sends:
            choices = {"overtaken by the outside client": self._overtake}
        elif roll < weather.faulty_sends:
            choices = faults.REFUSALS | faults.LOST_REPLIES | slow
        else:
            choices = {}
        if not choices:
            return faults.relay
        name = dice.choice(list(choices))
        self.staged[name] += 1
        if exchange.step == "send" and name in (*faults.LOST_REQUESTS, "held back"):
            self._withheld.append(exchange.path.encode() + exchange.body)
        return choices[name]

    def _overtake(self, exchange):
        """The one window: another client's run starts and ends between the check and the send."""
        thread = exchange.path.split("/")[2]
        for question in self.deployment.state(thread)["interrupts"][:1]:
            self._answer_outside({"thread_id": thread, "payload": question["value"]}, 0)
            self.deployment.wait(thread)
        faults.relay(exchange)

    def _hold_back(self, exchange):
        late = faults.Late()
        late(exchange)
        self._after(self.network_dice.random() * self.weather.latest_arrival, late.arrive)

    def _after(self, seconds, action):
        self._timers.append(timer := threading.Timer(seconds, action))
        timer.start()

    def _start(self, work, item, *arguments):
        self._tasks.append(task := self._pool.submit(work, item, *arguments))
        task.thread = item["thread_id"]

    def _items_of(self, thread):
        return self._list(f"thread_id={thread}")

    def _list(self, query):
        return self.site.items(random.choice(self.webs), query)
