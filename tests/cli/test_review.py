import json
import re

import pytest

from reviewqueue.models import Decision, Sync
from tests.rig.cast import human_interrupt

HOSTILE = "[bold]x[/bold] \x1b[2J\x1b]0;title\x07\x9b1A\r\u202e\ud800\nChoices:\n"


def test_json_is_the_apis(cli, make_item, cast):
    item = make_item(human_interrupt(args={"amount": 10**30, "rate": 1.0, "note": HOSTILE}))
    make_item({"amount": 5}, {"type": "object"})
    api = cast.admin.api()
    first = cli.json("list", "--limit", 1)
    assert first == api("GET", "/items?status=open&limit=1").json()
    cursor = first["next_cursor"]
    assert cli.json("list", f"--cursor={cursor}") == api("GET", f"/items?cursor={cursor}").json()
    assert cli.json("show", item.pk) == api("GET", f"/items/{item.pk}").json()
    decided = cli.json("decide", item.pk, "ignore")
    assert decided == api("GET", f"/items/{item.pk}").json()
    assert (decided["status"], decided["decided_by"]) == ("decided", "(command line)")


def test_list_filters_and_shows_open_items_by_default(cli, make_item):
    refund, payout = (make_item(human_interrupt(action)) for action in ("refund", "payout"))

    def listed(*flags):
        return [int(each) for each in re.findall(r"^(\d+) ", cli.run("list", *flags), re.M)]

    assert listed("--search", "refund") == listed("--thread", refund.thread.key) == [refund.pk]
    cli.run("decide", refund.pk, "accept")
    assert listed("--inbox", "payments") == [payout.pk]
    assert listed("--status", "all") == [refund.pk, payout.pk]
    assert listed("--as", "outsider") == []
    assert "one of: open" in cli.refusal("list", "--status", "new")


def test_a_queue_that_is_not_kept_up_does_not_just_look_empty(cli, inbox):
    Sync.objects.update(failure="The deployment refused the API key.")
    cli.run("list")
    assert "payments cannot be synced. The deployment refused the API key." in cli.err
    assert "No worker is running" in cli.err


def test_show_gives_what_is_needed_to_decide(cli, make_item):
    item = make_item(human_interrupt(args={"amount": 5}, description="Over the limit."))
    shown = cli.run("show", item.pk)
    for needed in (
        item.version,
        "Over the limit.",
        '"amount": 5',
        "edit --args",
        "response --text",
    ):
        assert needed in shown


@pytest.mark.parametrize(
    "payload", [human_interrupt(HOSTILE, {HOSTILE: HOSTILE}, HOSTILE), HOSTILE]
)
def test_an_agents_text_stays_text(cli, make_item, payload):
    item = make_item(payload)
    shown = cli.run("show", item.pk)
    assert len(re.findall("^Choices:", shown, re.M)) == 1
    listed = cli.run("list")
    assert len(listed.splitlines()) == 2
    for printed in (shown, listed, cli.run("show", item.pk, "--json")):
        assert "[bold]x[/bold]" in printed
        assert printed.replace("\n", "").isprintable()


def test_decide_acts_as_the_named_user_with_their_rights(cli, make_item):
    item = make_item()
    cli.run("user", "deactivate", "reviewer-2")
    refusals = {
        "auditor": "Only admins and the reviewers",
        "outsider": "not a member",
        "reviewer-2": "deactivated",
        "": "no user",
    }
    for name, cause in refusals.items():
        assert cause in cli.refusal("decide", item.pk, "accept", "--as", name)
    cli.run("decide", item.pk, "accept", "--as", "reviewer-1", "--version", item.version)
    assert list(Decision.objects.values_list("actor", "via")) == [("reviewer-1", "cli")]
    assert "reviewer-1 has already decided" in cli.refusal("decide", item.pk, "ignore")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["accept", "--version", "stale"], "form has changed"),
        (["accept", "--version", ""], "form has changed"),
        (["approve"], "part 1, choice"),
        (["accept", "--args", '{"amount": 6}'], "part 1, args"),
        (["response"], "part 1, text"),
        (["response", "--text", "caf\udce9"], "not UTF-8"),
        (["edit", "--args", "{amount: 6}"], "--args cannot be read"),
        (["--answers", '[{"choice": "response"}]', "--text", "No"], "inside each answer"),
    ],
)
def test_a_bad_answer_records_nothing(cli, make_item, arguments, cause):
    assert cause in cli.refusal("decide", make_item().pk, *arguments)
    assert not Decision.objects.exists()


def test_the_graph_receives_each_form_of_answer(transactional_db, cli, open_desk):
    desk, calls = open_desk("ask"), open_desk("middleware")
    payloads = [human_interrupt(), human_interrupt(), {"pick": "a number"}]
    threads = desk.agent.pause_many([{"payload": each} for each in payloads])
    pay = [{"name": "pay", "args": {"amount": amount}} for amount in (1, 2)]
    several = calls.pause({"tool_calls": pay})
    edited, replied, free = (desk.item(thread).pk for thread in threads)

    cli.run("decide", edited, "edit", "--args", '{"amount": 6}')
    cli.run("decide", replied, "response", "--text", "Not today")
    cli.run("decide", free, "submit", "--value", "12345678901234567")
    answers = json.dumps([{"choice": "reject"}, {"choice": "approve"}]).encode("utf-16")
    cli.run("decide", calls.item(several).pk, "--answers", "-", stdin=answers)
    desk.deliver()

    assert [desk.agent.answers(thread) for thread in threads] == [
        [[{"type": "edit", "args": {"action": "pay", "args": {"amount": 6}}}]],
        [[{"type": "response", "args": "Not today"}]],
        [12345678901234567],
    ]
    assert calls.agent.answers(several) == [{"amount": 2}]
