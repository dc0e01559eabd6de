"""Effects that are read from a real server, judged by what its graphs recorded."""

from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from reviewqueue.delivery import recovery
from reviewqueue.delivery.effects import reading
from reviewqueue.delivery.job import DeliveryJob
from reviewqueue.models import Delivery
from reviewqueue.sources.base import Unavailable, Untraceable
from reviewqueue.sources.langgraph.source import LangGraphSource
from reviewqueue.worker import jobs
from tests.effects.steps import (
    APPROVE,
    EDIT,
    GO,
    REFUSED_BUT_RAN,
    REJECT,
    RESPOND,
    calling,
    effect_events,
    effects,
    shown,
)
from tests.faults.site import says
from tests.rig.desk import eventually


class Asked:
    def __init__(self, desk, given, **options):
        self.desk, self.agent = desk, desk.agent
        self.thread = desk.pause(given, **options)
        self.item = desk.items(self.thread)[0]

    def answer(self, *answers, item=None):
        self.desk.decide(item or self.item, *answers)
        self.desk.deliver()
        return self.shown

    def catch_up(self):
        """As a worker's timer would, without waiting out back-offs."""
        Delivery.objects.exclude(effects_due_at=None).update(effects_due_at=timezone.now())
        for job in jobs.claim_effects():
            job.run(self.desk.connections)

    @property
    def shown(self):
        return shown(self.desk.cast, self.item)

    @property
    def effects(self):
        return effects(self.desk.cast, self.item)

    @property
    def amounts(self):
        return [args["amount"] for args in self.agent.answers(self.thread)]


@pytest.fixture
def ask(open_desk):
    return lambda graph, given, **options: Asked(open_desk(graph), given, **options)


@pytest.fixture
def worker_dies(monkeypatch):
    """Just after each outcome is committed."""
    monkeypatch.setattr(DeliveryJob, "_read_effects", lambda *_: None)


def away(*_):
    raise Unavailable("The deployment is away.")


@pytest.mark.parametrize(
    ("graph", "given", "answer", "paid", "effect", "result"),
    [
        ("effects", calling(), APPROVE, [80], "ran", "pay ran."),
        ("effects", calling(), EDIT, [8], "ran", "pay ran."),
        ("effects", calling(), REJECT, [], "not_run", ""),
        ("effects", calling(), RESPOND, [], "not_run", ""),
        ("effects", calling("fail"), APPROVE, [80], "errored", "The bank is closed."),
        ("effects_per_call", calling(), EDIT, [8], "ran", "pay ran."),
        ("effects_subgraph", calling(), APPROVE, [80], "ran", "pay ran."),
        ("effects_subagent", GO, APPROVE, [80], "ran", "pay ran."),
        ("effects_subagent", GO, REJECT, [], "not_run", ""),
    ],
)
def test_an_agent_that_heeds_the_answer_raises_no_alarm(
    ask, graph, given, answer, paid, effect, result
):
    asked = ask(graph, given)
    item = asked.answer(answer)

    assert asked.amounts == paid
    assert [(part["effect"], part["result"]) for part in item["parts"]] == [(effect, result)]
    assert (item["status"], item["contradicted"], item["flagged"]) == ("delivered", False, False)
    assert effect_events(asked.item) == ["effect.recorded"]


@pytest.mark.parametrize(
    ("graph", "answer", "sentence"),
    [
        ("effects", REJECT, REFUSED_BUT_RAN),
        ("effects", RESPOND, "“pay” was answered in place of running, but the agent ran it."),
        ("effects", EDIT, "“pay” ran as first asked, without the edit to amount."),
        ("effects_subgraph", REJECT, REFUSED_BUT_RAN),
    ],
)
def test_a_gate_that_skips_the_answer_is_a_contradiction(ask, graph, answer, sentence):
    asked = ask(graph, calling(gate="once"))
    item = asked.answer(answer)

    assert asked.amounts == [80]
    assert (item["parts"][0]["effect"], item["parts"][0]["contradiction"]) == ("ran", sentence)
    assert (item["status"], item["contradicted"], item["flagged"]) == ("delivered", True, True)


def test_two_identical_calls_each_get_their_own_effect(ask):
    asked = ask("effects", calling(times=2))
    item = asked.answer(REJECT, APPROVE)

    assert (asked.amounts, asked.effects, item["contradicted"]) == ([80], ["not_run", "ran"], False)


def test_calls_that_are_answered_one_at_a_time_each_get_their_own_effect(ask, cast):
    asked = ask("effects_per_call", calling(times=2))
    second = asked.desk.items(asked.thread)[1]
    asked.answer(REJECT)
    asked.answer(APPROVE, item=second)

    assert (asked.amounts, asked.effects, effects(cast, second)) == ([80], ["not_run"], ["ran"])


def test_a_question_about_no_tool_has_no_effect(ask):
    asked = ask("ask", {"payload": "Ship it? (yes/no)"})
    asked.answer({"choice": "yes"})

    assert (asked.effects, Delivery.objects.get().awaits_effects) == ([None], False)


def test_a_failed_item_says_that_its_approval_was_executed(ask):
    asked = ask("effects_failing_subagent", GO)
    item = asked.answer(APPROVE)

    assert (asked.amounts, item["status"], asked.effects) == ([80], "failed", ["ran"])


def test_a_tool_that_raises_has_errored(ask):
    asked = ask("effects", calling("crash"))
    [part] = asked.answer(APPROVE)["parts"]

    assert (asked.amounts, part["effect"]) == ([80], "errored")
    assert "The line went dead." in part["result"]


@pytest.mark.parametrize(("answer", "contradicted"), [(APPROVE, False), (REJECT, True)])
def test_a_tool_behind_a_breakpoint_is_read_after_the_run_that_continues(ask, answer, contradicted):
    asked = ask("effects", calling(gate="once"), interrupt_before=["tools"])
    asked.answer(answer)
    assert (asked.amounts, asked.effects) == ([], [None])

    item = asked.answer({"choice": "continue"}, item=asked.desk.item(asked.thread))

    assert (asked.amounts, asked.effects, item["contradicted"]) == ([80], ["ran"], contradicted)


def test_a_later_answer_that_may_be_about_the_same_call_raises_no_alarm(ask):
    asked = ask("effects_two_gates", calling(gate="once"))
    asked.answer(REJECT)
    item = asked.answer(says(3), item=asked.desk.item(asked.thread))

    assert (asked.amounts, asked.effects, item["contradicted"]) == ([3], [None], False)


def test_what_another_clients_answer_did_is_not_held_against_ours(ask, worker_dies):
    asked = ask("effects_two_gates", calling(gate="once"))
    asked.answer(REJECT)
    asked.agent.answer(asked.thread, 3)
    asked.catch_up()

    assert (asked.amounts, asked.effects, asked.shown["contradicted"]) == ([3], [None], False)
    assert not Delivery.objects.get().awaits_effects


def test_a_result_that_was_written_by_hand_is_no_evidence(ask, deployment, worker_dies):
    asked = ask("effects", calling())
    asked.answer(REJECT)
    refusal = asked.agent.state(asked.thread)["values"]["messages"][2]
    forged = refusal | {"content": "Paid.", "status": "success", "additional_kwargs": {}}
    deployment.client.threads.update_state(asked.thread, {"messages": [forged]})
    asked.catch_up()

    assert (asked.amounts, asked.effects, asked.shown["contradicted"]) == ([], ["not_run"], False)


@pytest.mark.parametrize("arrives", [True, False], ids=["the first arrives", "it never does"])
def test_an_answer_that_is_sent_again_has_its_effect(ask, cast, monkeypatch, arrives):
    asked, resume, held = ask("effects", calling(gate="once")), LangGraphSource.resume, []

    def hold(*arguments):
        held.extend(arguments)
        raise Untraceable("No reply.")

    with monkeypatch.context() as patch:
        patch.setattr(LangGraphSource, "resume", hold)
        assert asked.answer(REJECT)["status"] == "unknown"
    recovery.send_again(cast.admin.actor, asked.item.pk, asked.item.deliveries.get().pk)
    if arrives:
        resume(*held)
    asked.desk.deliver()

    assert (asked.amounts, asked.effects, asked.shown["contradicted"]) == ([80], ["ran"], True)
    assert effect_events(asked.item) == ["effect.contradicted"]


def test_an_answer_that_another_client_overtook_has_no_effect(ask, monkeypatch):
    asked, resume = ask("effects", calling()), LangGraphSource.resume

    def overtaken(*arguments):
        asked.agent.answer(asked.thread, {"decisions": [{"type": "approve"}]})
        return resume(*arguments)

    monkeypatch.setattr(LangGraphSource, "resume", overtaken)
    item = asked.answer(REJECT)

    assert (asked.amounts, item["status"]) == ([80], "unknown")
    assert (asked.effects, item["contradicted"]) == ([None], False)


@pytest.mark.parametrize("graph", ["effects", "effects_subgraph"])
def test_a_contradiction_is_found_although_the_conversation_has_gone_on(ask, worker_dies, graph):
    asked = ask(graph, calling(gate="once"))
    asked.answer(REJECT)
    asked.agent.client.runs.wait(asked.thread, asked.agent.id, input={"tool_calls": []})
    asked.catch_up()

    assert (asked.amounts, asked.effects, asked.shown["contradicted"]) == ([80], ["ran"], True)


@pytest.mark.django_db(transaction=True)
def test_a_worker_reads_the_effects_that_a_crash_left_unread(ask, worker_dies, request):
    asked = ask("effects", calling(gate="once"))
    assert asked.answer(REJECT)["contradicted"] is False

    request.getfixturevalue("worker")

    eventually(lambda: effect_events(asked.item) == ["effect.contradicted"], "the effect")


def test_an_outage_delays_the_effect_and_not_the_outcome(ask, monkeypatch):
    asked = ask("effects_subgraph", calling())
    with monkeypatch.context() as outage:
        outage.setattr(LangGraphSource, "effects", away)
        assert (asked.answer(APPROVE)["status"], asked.effects) == ("delivered", [None])
    asked.catch_up()

    assert asked.effects == ["ran"]


def test_a_thread_that_stays_unreadable_is_given_up_on(ask, monkeypatch):
    asked = ask("effects", calling())
    monkeypatch.setattr(LangGraphSource, "effects", away)
    asked.answer(APPROVE)
    Delivery.objects.update(sent_at=timezone.now() - timedelta(days=8))
    asked.catch_up()

    assert Delivery.objects.get().effects_due_at is None


def test_an_effect_that_two_workers_read_is_recorded_once(ask, worker_dies):
    asked = ask("effects", calling(gate="once"))
    asked.answer(REJECT)
    source = asked.desk.connections.to(asked.desk.inbox)
    reading.read(source, reading.loaded(reading.due()) * 2)

    assert effect_events(asked.item) == ["effect.contradicted"]
    assert list(reading.claim(Counter())) == []


def test_an_answer_is_sent_although_its_calls_cannot_be_found(ask, monkeypatch):
    asked = ask("effects_subagent", GO)
    monkeypatch.setattr(LangGraphSource, "tool_calls", away)

    assert (asked.answer(APPROVE)["status"], asked.amounts) == ("delivered", [80])


def test_the_search_for_a_subagent_comes_before_the_check_of_the_thread(ask):
    asked, paths = ask("effects_subagent", GO), []
    client = asked.desk.connections.to(asked.desk.inbox).client
    client.event_hooks["request"].append(
        lambda request: paths.append(f"{request.method} {request.url.path.rpartition('/')[2]}")
    )
    asked.desk.decide(asked.item, APPROVE)
    asked.desk.visit()

    assert "GET state" in paths[paths.index("POST checkpoint") : paths.index("POST runs")]


def test_a_contradicted_item_that_also_failed_gets_its_remedies_once_it_is_closed(ask, cast):
    asked = ask("effects_subgraph", calling("crash", gate="once"))
    status = asked.answer(REJECT)["status"]
    assert (asked.amounts, asked.shown["contradicted"]) == ([80], True)

    recovery.close(cast.admin.actor, asked.item.pk, None)

    assert (asked.shown["status"], asked.shown["flagged"]) == (status, False)
