"""At a breakpoint, a reviewer corrects the state and continues."""

from tests.live.steps import fresh, statuses
from tests.rig.desk import eventually
from tests.rig.policies import add_policy
from tests.rig.site import press

EDIT = {"choice": "edit", "args": {"amount": 40}}


def test_only_the_changed_keys_go_in_the_run_that_continues(open_desk):
    desk = open_desk("breakpoint")
    item = desk.item(thread := desk.pause({"amount": 100}))

    decision = desk.decide(item, EDIT)
    desk.deliver()

    assert (desk.agent.answers(thread), statuses(desk, thread)) == ([40], ["delivered"])
    ours, _ = desk.agent.runs(thread)
    assert {k: v for k, v in ours["kwargs"]["command"].items() if v} == {"update": {"amount": 40}}
    assert (decision.verdict, decision.content.read()["resume"]) == ("edited", {"amount": 40})


def test_a_policy_judges_the_state_as_edited(open_desk, cast):
    desk = open_desk("breakpoint")
    add_policy(desk.inbox, when="args.amount > 1000", approvals=2)
    item = desk.item(thread := desk.pause({"amount": 100}))

    desk.decide(item, {"choice": "edit", "args": {"amount": 9000}})
    desk.deliver()
    assert desk.agent.answers(thread) == []

    api = cast.colleague.api()
    version = api("GET", f"/items/{item.pk}").json()["version"]
    body = {"answers": [{"choice": "continue"}], "version": version}
    assert api("POST", f"/items/{item.pk}/decision", body).status_code == 202
    desk.deliver()
    assert desk.agent.answers(thread) == [9000]


def test_an_edit_of_a_state_that_has_since_changed_is_not_sent(open_desk):
    desk = open_desk("breakpoint")
    item = desk.item(thread := desk.pause({"amount": 100}))
    desk.decide(item, EDIT)

    desk.agent.client.threads.update_state(thread, {"amount": 7})
    desk.deliver()

    assert (desk.agent.answers(thread), fresh(item).status) == ([], "superseded")


def test_the_next_step_stays_among_the_arguments_and_cannot_be_edited(open_desk, cast):
    desk = open_desk("breakpoint")
    item, api = desk.item(desk.pause({"amount": 100})), cast.reviewer.api()
    body = {"answers": [{"choice": "edit", "args": {"next": ["refund"]}}]}

    [part] = api("GET", f"/items/{item.pk}").json()["parts"]

    assert part["args"] == {"next": ["pay"], "amount": 100, "paid": False}
    assert api("POST", f"/items/{item.pk}/decision", body).status_code == 422


def test_a_reviewer_edits_the_state_in_the_browser(open_desk, cast, visit):
    desk = open_desk("breakpoint", undo_seconds=0)
    item = desk.item(thread := desk.pause({"amount": 100}))
    page = visit(cast.reviewer, f"/items/{item.pk}/")

    press(page, "Edit")
    page.get_by_label("amount", exact=True).fill("40")
    press(page, "Edit and continue")
    eventually(item.decisions.exists, "the decision")
    desk.deliver()

    assert desk.agent.answers(thread) == [40]
