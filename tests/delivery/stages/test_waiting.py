"""Which threads are questions, and what an answer does to them, on the real server."""

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions.decide import end_thread
from reviewqueue.inboxes import workflow
from reviewqueue.models import Sync
from reviewqueue.sync import job
from tests.delivery.stages.stages import DENY, stage
from tests.live.steps import stage as around


def test_threads_that_already_wait_are_found_and_a_quiet_inbox_only_lists(
    open_desk, cast, monkeypatch
):
    monkeypatch.setattr(job, "POLL_PAGE", 2)  # So that polling cannot be what finds them.
    desk = open_desk("stage_routed")
    old, answered, *done = desk.agent.pause_many(
        [{"amount": 5}, {}, *[{"stage": "WAITING", "result": 1}] * 2]
    )
    desk.agent.client.threads.update_state(answered, {"log": ["elsewhere"]})
    for thread in done * 2:
        desk.agent.client.threads.update_state(thread, {"amount": 1})
    desk.agent.pause_many([{"stage": "WAITING", "result": 1}] * 2)
    desk.sync()
    assert not desk.inbox.items.exists()

    workflow.save(OPERATOR, desk.inbox, {"stages": [stage()]})
    desk.sync(sweep=False)
    item = desk.inbox.items.get()
    assert (item.thread.key, item.title, item.dialect) == (old, "Check", "stage")
    assert item.content.asked().payload == {"amount": 5}
    page = cast.admin.client().get(f"/inboxes/{desk.inbox.slug}/threads/{old}/").text
    assert "Waiting at a stage" in page
    assert "Breakpoint" not in page

    requests = []
    around(desk, "get", lambda real, path, *more: requests.append(path) or real(path, *more))
    around(desk, "post", lambda real, path, body: requests.append(path) or real(path, body))
    desk.sync(sweep=False)
    assert requests == ["/threads/search"]
    desk.sync()
    assert requests == ["/threads/search"] * 4

    workflow.save(OPERATOR, desk.inbox, {"stages": []})
    desk.sync(sweep=False)
    assert desk.inbox.items.get().status == "superseded"
    assert Sync.objects.get(inbox=desk.inbox).failure == ""


def test_an_answer_without_a_run_is_not_asked_again_but_a_second_wait_is(open_wait):
    wait = open_wait(write="result")
    wait.answer()
    assert (wait.state["result"], wait.state["stage"]) == (["approved"], "WAITING")
    assert (wait.statuses(), len(wait.agent.runs(wait.thread))) == (["delivered"], 1)
    wait.write(amount=6)
    assert wait.statuses() == ["delivered"]

    wait.run()
    wait.run()  # It waits again, with the first answer still in its state.
    assert wait.statuses() == ["delivered", "open"]
    wait.answer()  # This write changes nothing.
    assert wait.statuses() == ["delivered"] * 2

    wait.write(stage="ELSEWHERE")
    wait.write(stage="WAITING")
    assert wait.statuses() == ["delivered", "delivered", "open"]
    wait.answer(DENY)
    assert wait.state["result"] == ["denied", "No record."]
    wait.write(result=None)
    assert wait.statuses() == [*["delivered"] * 3, "open"]


def test_nothing_is_written_once_the_wait_or_its_stage_has_changed(open_wait):
    wait = open_wait()
    changes = [
        lambda: wait.write(amount=9000),
        lambda: (wait.write(stage="ELSEWHERE"), wait.write(stage="WAITING")),
        wait.run,
        lambda: wait.define(write="result"),
    ]
    for count, change in enumerate(changes, 1):
        wait.decide()
        change()
        wait.desk.deliver()
        assert wait.statuses() == ["superseded"] * count + ["open"]
    wait.decide()
    workflow.save(OPERATOR, wait.desk.inbox, {"stages": []})
    wait.desk.deliver()
    assert set(wait.statuses()) == {"superseded"}
    assert (wait.proxy.sends, wait.state) == (0, {"stage": "WAITING", "amount": 9000, "log": []})


def test_another_client_s_answer_or_ending_the_thread_closes_the_wait(open_wait):
    wait = open_wait(then="run")
    wait.decide()
    wait.write(log=["approved"])
    wait.desk.deliver()
    assert (wait.statuses(), wait.proxy.sends) == (["superseded"], 0)

    wait.start()
    end_thread(wait.desk.cast.admin.actor, wait.item.pk, None)
    wait.desk.deliver()
    assert (wait.statuses(), wait.acted_on) == (["dismissed"], [])


def test_our_write_is_no_breakpoint_and_can_be_continued_from(open_wait):
    wait = open_wait("stage_edged")
    wait.answer()
    assert wait.agent.state(wait.thread)["next"] == ["act"]
    assert wait.statuses() == ["delivered"]
    wait.define(value="ANOTHER")
    wait.desk.inbox.threads.update(stamp="")
    assert wait.statuses() == ["delivered"]

    wait.define(then="continue")
    wait.start()
    wait.answer()
    assert (wait.statuses(), wait.acted_on) == (["delivered"], [["approved"]])


def test_a_write_that_does_not_land_fails_and_starts_no_run(open_wait):
    wait = open_wait("stage_forked", write="no_such_key", then="run")
    wait.answer()
    assert (wait.item.status, "as_node" in wait.item.note) == ("failed", True)

    wait.define(write="no_such_key", then="run", as_node="wait")
    assert wait.statuses() == ["failed"]
    wait.remedy("reopen")
    assert wait.statuses() == ["superseded", "open"]
    wait.answer()
    assert wait.statuses() == ["superseded", "failed"]
    assert "does not hold the answer under “no_such_key”" in wait.item.note
    assert len(wait.agent.runs(wait.thread)) == 1

    wait.define(as_node="wait")
    wait.remedy("reopen")
    wait.desk.sync()
    wait.answer()
    assert (wait.item.status, wait.state["log"]) == ("delivered", ["approved"])


def test_true_typed_on_the_page_finds_a_thread_whose_state_is_true(open_desk, cast):
    desk = open_desk("stage_routed")
    waiting, _ = desk.agent.pause_many([{"result": True}, {"result": "true"}])
    form = {"name": "Check", "key": "result", "value": "true", "write": "log", "then": "nothing"}
    form |= {"id": "", "label": "Approve", "tone": "yes", "asks": "nothing", "reply": "['yes']"}

    cast.admin.client().post(f"/inboxes/{desk.inbox.slug}/workflow/stages/new/", form)
    desk.sync()

    assert desk.inbox.items.get().thread.key == waiting
