"""The timeline and the tree, also in a terminal."""

from reviewqueue.models import Inbox, Thread
from reviewqueue.sources.langgraph.checkpoints import Checkpoint
from reviewqueue.threads import history
from tests.cli.conftest import cli  # noqa: F401
from tests.rig.cast import add_inbox
from tests.threads.pages import checkpoint_of


def test_each_branch_keeps_a_lane_until_it_meets_its_parent():
    newest_first = ["fd", "eb", "db", "cb", "ba", "a"]
    checkpoints = [Checkpoint(each[0], each[1:], None, "loop", 0, ()) for each in newest_first]

    steps = history.steps(checkpoints)

    assert [(step.lane, step.above, step.passing) for step in steps] == [
        (0, (), ()),
        (1, (), (0,)),
        (0, (0,), (1,)),
        (2, (), (0, 1)),
        (0, (0, 1, 2), ()),
        (0, (0,), ()),
    ]
    assert [step.checkpoint.id for step in steps if step.on_current_branch] == list("fdba")


def test_a_terminal_shows_the_branches_and_an_agents_text_as_text(open_desk, cli):  # noqa: F811
    desk = open_desk("ask")
    thread = desk.pause({"payload": "Pay\x1b[2J?"})
    asked = checkpoint_of(desk, thread)
    desk.agent.answer(thread, "yes")
    desk.agent.client.runs.create(thread, desk.agent.id, checkpoint_id=asked)
    desk.agent.wait(thread)

    tree = cli.run("thread", "tree", thread).splitlines()
    assert [line.split()[0] for line in tree] == ["●", "◆", "├─●", "└─◆"]
    assert tree[1].endswith("ask  [paused, branches here]  Pay⟨U+001B⟩[2J?")
    assert "[current, paused, asked again]" in cli.run("thread", "history", thread).split("\n")[0]
    [trunk] = cli.json("thread", "tree", thread)["branches"]
    assert trunk["checkpoints"][-1]["id"] == asked
    assert [each["checkpoints"][0]["current"] for each in trunk["branches"]] == [False, True]
    newest = cli.json("thread", "history", thread, "--limit", 1)
    assert not newest["complete"]
    assert newest["checkpoints"][0]["questions"] == ["Pay\x1b[2J?"]


def test_a_thread_that_has_had_no_item_needs_its_inbox_named(open_desk, cli):  # noqa: F811
    desk = open_desk("ask")
    add_inbox("other", desk.agent.url, "loop")
    thread = desk.agent.pause()

    assert "--inbox SLUG" in cli.refusal("thread", "history", thread)
    assert "no thread with this id" in cli.refusal("thread", "history", thread, "--inbox", "other")
    assert "paused" in cli.run("thread", "history", thread, "--inbox", desk.inbox.slug)


def test_a_finished_thread_is_found_in_the_inbox_that_now_covers_it(open_desk, cli):  # noqa: F811
    desk = open_desk("ask")
    thread = desk.pause({"payload": "Pay?"})
    desk.agent.answer(thread, "yes")
    desk.agent.wait(thread)
    desk.sync()
    Inbox.objects.filter(pk=desk.inbox.pk).update(graph="")
    add_inbox("narrower", desk.agent.url, desk.agent.id)

    assert Thread.objects.get(key=thread).inbox == desk.inbox
    assert "Pay?" in cli.run("thread", "history", thread)
