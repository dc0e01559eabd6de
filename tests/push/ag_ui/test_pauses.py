"""From an interrupt to the request that the endpoint receives, in each form."""

from datetime import UTC, datetime, timedelta

from reviewqueue.decisions.decide import end_thread
from reviewqueue.delivery import recovery
from reviewqueue.models import AuditEvent, Inbox, Item
from reviewqueue.push.ag_ui import pauses
from reviewqueue.sources.ag_ui import pause
from tests.rig.cast import human_interrupt
from tests.rig.policies import add_policy
from tests.sources.ag_ui import wire
from tests.sources.ag_ui.wire import FINISHED, confirmation, outcome

THREAD = "176-12345675"
YES, NO = {"choice": "yes"}, {"choice": "no"}


def test_the_specification_s_interrupts_are_answered_together_and_a_no_is_resolved(desk, server):
    call, interrupt = wire.tool_call("1", "pay", {"amount": 5})
    messages = [{"id": "m", "role": "user", "content": "Pay it"}]
    events = [
        wire.STARTED | {"input": {"forwardedProps": {"tenant": "a"}}},
        *call,
        {"type": "STATE_SNAPSHOT", "snapshot": {"step": 2}},
        {"type": "MESSAGES_SNAPSHOT", "messages": messages},
        outcome(interrupt, confirmation("2")),
    ]
    assert desk.push(THREAD, events).status_code == 201
    payment, shipping = desk.items(THREAD)
    assert (payment.title, shipping.title) == ("pay", "Ship it?")

    desk.decide(payment, {"choice": "reject"})
    desk.visit()
    assert server.requests == []
    assert "other questions" in payment.deliveries.get().cause

    server.will(outcome(confirmation("2")))
    desk.answer(THREAD, NO)
    [sent] = server.requests
    assert sent["resume"] == [
        {"interruptId": "1", "status": "resolved", "payload": {"approved": False}},
        {"interruptId": "2", "status": "resolved", "payload": False},
    ]
    carried = (sent["threadId"], sent["state"], sent["messages"], sent["forwardedProps"])
    assert carried == (THREAD, {"step": 2}, messages, {"tenant": "a"})
    assert server.headers[0]["Authorization"] == "Bearer endpoint-secret"

    # The same words and id in the next run are a new question, and a late push changes nothing.
    again = desk.push(THREAD, events)
    assert (again.status_code, again.json()["id"]) == (200, payment.pk)
    assert desk.statuses(THREAD) == ["delivered", "delivered", "open"]
    server.will(FINISHED)
    desk.answer(THREAD, YES)
    assert server.requests[1]["resume"] == [
        {"interruptId": "2", "status": "resolved", "payload": True}
    ]
    assert desk.statuses(THREAD) == ["delivered"] * 3


def test_policies_that_read_metadata_hold_for_the_questions_that_follow(desk, server):
    add_policy(desk.inbox, "Kept", when="has(metadata.region)", priority=5)
    add_policy(desk.inbox, "Dropped", when="has(metadata.tags)", assign_to="reviewer-1")
    desk.push(THREAD, [outcome(confirmation("1"))], metadata={"region": "eu", "tags": ["a"]})

    for name in "23":
        server.will(outcome(confirmation(name)))
        desk.answer(THREAD, YES)
        item = desk.item(THREAD)
        assert (item.priority, item.handling.assignee.username) == (5, "reviewer-1")


def test_ag_ui_langgraph_is_answered_by_id_in_its_default_and_its_outcome_mode(desk, server):
    desk.push(THREAD, wire.langgraph_event("a" * 32, human_interrupt()))
    server.will(outcome(wire.langgraph_interrupt("b" * 32, {"question": "Which account?"})))
    server.will(FINISHED)
    desk.answer(THREAD, {"choice": "ignore"})
    desk.answer(THREAD, {"choice": "submit", "value": None})

    assert [(each["forwardedProps"], "resume" in each) for each in server.requests] == [
        ({"command": {"resume": {"a" * 32: [{"type": "ignore", "args": None}]}}}, False),
        ({"command": {"resume": {"b" * 32: None}}}, False),
    ]
    assert desk.statuses(THREAD) == ["delivered"] * 2


def test_trpc_agent_go_is_resumed_at_the_outermost_checkpoint_and_must_acknowledge(desk, server):
    inner, outer = (wire.trpc_interrupt("confirm", "Go on?", each) for each in ("inner", "outer"))
    desk.push(THREAD, [inner, outer, FINISHED])
    item = desk.item(THREAD)
    assert (item.recognised, item.content.node) == (False, "confirm")
    server.will(wire.TRPC_ACKNOWLEDGEMENT, wire.trpc_interrupt("again", "Sure?"), FINISHED)
    desk.answer(THREAD, {"choice": "submit", "value": False})

    [sent] = server.requests
    place = {"lineage_id": "lineage-1", "checkpoint_id": "outer"}
    assert sent["state"] == place | {"resume_map": {"confirm": False}}
    assert [(each["role"], each["content"]) for each in sent["messages"]] == [("user", "")]

    server.will(FINISHED)
    desk.answer(THREAD, {"choice": "submit", "value": True})
    assert server.requests[1]["state"]["resume_map"] == {"again": True}
    assert "state resolver" in desk.item(THREAD, "unknown").note


def test_an_answer_in_doubt_is_sent_again_only_by_a_person(desk, server, cast):
    endings = {
        "erred": ([{"type": "RUN_ERROR", "message": "No such card"}], "No such card"),
        "cancelled": ([FINISHED | {"outcome": {"type": "cancelled"}}], "was cancelled"),
        "cut": ([wire.CUT], "was cut"),
    }
    for thread, (events, words) in endings.items():
        desk.push(thread, confirmation("1"))
        server.will(*events)
        desk.answer(thread, YES)
        assert words in desk.item(thread, "unknown").note
    desk.visit()
    assert len(server.requests) == 3

    item = desk.item("cut", "unknown")
    server.replies.append(409)  # Nothing ran, so this one is tried again.
    server.will(FINISHED)
    recovery.send_again(cast.reviewer.actor, item.pk, item.deliveries.get().pk)
    desk.deliver()
    assert (desk.statuses("cut"), len(server.requests)) == (["delivered"], 5)


def test_nothing_is_sent_for_a_question_that_expired_was_replaced_or_was_ended(
    desk, server, cast, monkeypatch
):
    expiry = datetime.now(UTC) + timedelta(days=1)
    for thread in ("unanswered", "answered"):
        desk.push(thread, confirmation("1", expiresAt=expiry.isoformat()))
    desk.push("quote", confirmation("1"), metadata={"expires_at": "2020-01-01"})  # The agent's own.
    desk.decide(desk.item("answered"), YES)
    pauses.close_expired()
    assert desk.statuses("unanswered") == desk.statuses("quote") == ["open"]

    class Later(datetime):
        now = staticmethod(lambda zone: expiry)

    monkeypatch.setattr(pause, "datetime", Later)
    pauses.close_expired()
    desk.deliver()
    assert "It expired at" in desk.item("unanswered", "superseded").note
    assert "It expired at" in desk.item("answered", "failed").note

    desk.push("moved", confirmation("1"))
    desk.decide(desk.item("moved"), YES)
    desk.push("moved", outcome(confirmation("2"), confirmation("3")), key="run-2")
    assert desk.push("moved", confirmation("1")).status_code == 200  # Late, and changes nothing.
    assert desk.statuses("moved") == ["superseded", "open", "open"]
    item = desk.items("moved")[0]
    end_thread(cast.admin.actor, item.pk, None)
    desk.deliver()
    assert desk.statuses("moved") == ["superseded", "dismissed", "dismissed"]

    first = desk.push("partial", outcome(confirmation("1"), confirmation("2"))).json()["id"]
    assert desk.api("DELETE", f"/inboxes/assistant/items/{first}").status_code == 204
    desk.answer("partial", YES)
    assert "an answer to them all" in desk.item("partial", "failed").note
    assert server.requests == []


def test_a_push_without_an_interrupt_or_a_thread_is_refused(desk):
    for thread, payload, words in [
        (THREAD, {"question": "Pay?"}, "holds no AG-UI interrupt"),
        (THREAD, outcome(confirmation("1"), confirmation("1")), "ids of their own"),
        (None, confirmation("1"), "Give thread_id"),
    ]:
        response = desk.push(thread, payload)
        assert (response.status_code, words in response.text) == (422, True)
    assert not desk.inbox.items.exists()


def test_a_pause_that_would_pass_the_agent_s_limit_is_refused_whole(desk):
    Inbox.objects.update(max_open_items=1)
    assert desk.push(THREAD, [outcome(confirmation("1"), confirmation("2"))]).status_code == 429
    assert not Item.objects.exists()
    assert AuditEvent.objects.filter(kind="inbox.limit_reached").count() == 1
