"""The real program in the Claude Agent SDK's wheel, with the snippets of docs/start/connect.md.

Its tools are allowed in its settings, so only the hook stands between the model and a file.
"""

import json
import os
import signal
import subprocess
from contextlib import suppress

import pytest

from tests.client.adapters.outcomes import REFUSE, outcomes
from tests.client.adapters.snippets import snippet
from tests.client.gate.conftest import has_ended
from tests.client.pushed import PushDesk
from tests.effects.steps import APPROVE
from tests.installs.light import install_light
from tests.installs.scripted_claude import ScriptedClaude
from tests.rig.desk import WAIT_SECONDS, eventually

SDK, CODE = "Claude Agent SDK", "Claude Code"
both = pytest.mark.parametrize("way", [SDK, CODE])


def note(word):
    return "Bash", {"command": f"echo {word} >> ledger"}


class Claude:
    def __init__(self, python, desk, model, folder):
        self.python, self.desk, self.model = python, desk, model
        self.home, self.project = folder, folder / "project"
        self.process = None
        for each in (self.home, self.project):
            (each / ".claude").mkdir(parents=True)
        allowed = {"permissions": {"allow": ["Bash", "Write", "Edit"], "defaultMode": "default"}}
        (self.home / ".claude/settings.json").write_text(json.dumps(allowed))
        (self.project / "ledger").touch()

    def start(self, way, *calls, changes=(), token=None):
        self.model.calls = calls
        text = snippet(way, self.desk.url, self.desk.inbox.slug)
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        if way == SDK:
            command = [self.python, "-I", "-c", text]
        else:
            (self.project / ".claude/settings.json").write_text(text)
            [program] = self.python.parents[1].glob("lib/*/*/claude_agent_sdk/_bundled/claude")
            command = [program, "--print", "Tidy up the logs"]
        environment = self.model.environment() | {
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "INBOX_TOKEN": token or self.desk.token,
            "PATH": f"{self.python.parent}:{os.defpath}",
        }
        self.process = subprocess.Popen(
            command, cwd=self.project, env=environment, stdin=subprocess.DEVNULL, process_group=0
        )

    def finish(self):
        assert self.process.wait(WAIT_SECONDS) == 0
        return self.ledger()

    def ledger(self):
        return (self.project / "ledger").read_text().split()

    def descendants(self):
        """The command line of each, by its id, parents first."""
        table = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,args="], text=True)
        rows = [line.split(None, 2) for line in table.splitlines()]
        found = [(self.process.pid, "")]
        for parent, _ in found:
            found += [(int(pid), args) for pid, ppid, args in rows if int(ppid) == parent]
        return dict(found[1:])


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return install_light(tmp_path_factory.mktemp("claude"), "claude")


@pytest.fixture
def claude(python, cast, site, worker, tmp_path):
    with PushDesk(cast, site) as desk, ScriptedClaude() as model:
        started = Claude(python, desk, model, tmp_path)
        yield started
        if started.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(started.process.pid, signal.SIGKILL)
            started.process.wait()


@both
def test_only_what_is_approved_runs_and_its_effect_is_reported(claude, way):
    failing = "Bash", {"command": "cat missing"}
    claude.start(way, note("first"), note("second"), note("third"), failing)
    for answer in (APPROVE, {"choice": "edit", "args": note("edited")[1]}, REFUSE, APPROVE):
        claude.desk.answer(answer)

    assert claude.finish() == ["first", "edited"]
    assert outcomes(claude.desk) == ["ran", "ran", "not_run", "errored"]
    assert "A reviewer changed the arguments" in claude.model.told
    assert "Paid already." in claude.model.told


@both
def test_files_are_written_as_approved(claude, way):
    file = {"file_path": str(claude.project / "plan")}
    edit = file | {"old_string": "old", "new_string": "new"}
    claude.start(way, ("Write", file | {"content": "old plan"}), ("Edit", edit))
    claude.desk.answer(APPROVE)
    claude.desk.answer({"choice": "edit", "args": {"new_string": "better"}})
    claude.finish()

    assert (claude.project / "plan").read_text() == "better plan"
    assert outcomes(claude.desk) == ["ran", "ran"]


@pytest.mark.parametrize(
    ("way", "change"),
    [(SDK, ('")\noptions', '", wait=1)\noptions')), (CODE, ("--wait 300", "--wait 1"))],
)
def test_the_hook_denies_a_call_that_nobody_answers(claude, way, change):
    claude.start(way, note("first"), changes=[change])
    assert claude.finish() == []
    assert "awaits approval at" in claude.model.told


@both
def test_a_wrong_token_denies(claude, way):
    claude.start(way, note("first"), token="wrong")
    assert claude.finish() == []
    assert "HTTP 401" in claude.model.told


def test_a_hook_that_outlasts_its_timeout_blocks(claude):
    claude.start(CODE, note("first"), changes=[('"timeout": 330', '"timeout": 1')])
    assert claude.finish() == []
    assert claude.model.told


NO_SETTING, NO_EXIT = (', "onFailure": "block"', ""), (" || exit 2", "")


@pytest.mark.parametrize(
    ("changes", "ledger"),
    [([], []), ([NO_SETTING], []), ([NO_EXIT], []), ([NO_SETTING, NO_EXIT], ["first"])],
    ids=["as-documented", "exit-alone", "setting-alone", "neither"],
)
def test_either_guard_blocks_the_tool_of_a_killed_hook(claude, changes, ledger):
    claude.start(CODE, note("first"), changes=changes)
    claude.desk.asked()
    *_, hook = (pid for pid, args in claude.descendants().items() if "review-inbox-hook" in args)
    os.kill(hook, signal.SIGKILL)

    assert claude.finish() == ledger


def test_the_program_runs_no_tool_after_its_sdk_is_killed(claude):
    claude.start(SDK, note("first"), note("second"))
    claude.desk.asked()
    left = claude.descendants()
    claude.process.kill()
    eventually(lambda: all(map(has_ended, left)), "the program to end")

    assert left
    assert claude.ledger() == []
