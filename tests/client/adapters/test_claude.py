"""The command hook, by its wire format. tests/installs/with_claude.py runs the real program."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.client.adapters.outcomes import REFUSE, outcomes
from tests.effects.steps import APPROVE
from tests.operations.installation import ROOT
from tests.rig.desk import WAIT_SECONDS

LIGHT = ("-c", "from inbox.client.claude_command import main; raise SystemExit(main())")
MAIN = ("-m", "inbox", "hook")
CALL = {"session_id": "s", "cwd": "/srv", "tool_name": "Bash", "tool_use_id": "toolu_1"}
BEFORE = CALL | {"hook_event_name": "PreToolUse", "tool_input": {"command": "rm -r logs"}}


@pytest.fixture
def hook(desk, tmp_path):
    @contextmanager
    def started(event, wait=WAIT_SECONDS, token=desk.token, program=LIGHT):
        command = [sys.executable, *program, "--url", desk.url, "--wait", str(wait)]
        (tmp_path / "event").write_text(json.dumps(event))
        environment = os.environ | {"INBOX_TOKEN": token, "XDG_CACHE_HOME": str(tmp_path)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command += ["--inbox", desk.inbox.slug]
        with (
            (tmp_path / "event").open() as given,
            subprocess.Popen(command, cwd=ROOT, env=environment, stdin=given, **pipes) as process,
        ):
            yield process
            process.kill()

    return started


def output_of(process):
    printed, errors = process.communicate(timeout=WAIT_SECONDS)
    assert process.returncode == 0, errors
    return json.loads(printed).get("hookSpecificOutput")


def test_an_edit_is_passed_on_and_another_process_reports_its_effect(desk, hook, tmp_path):
    edited = {"command": "rm logs/old"}
    with hook(BEFORE) as process:
        desk.answer({"choice": "edit", "args": edited})
        output = output_of(process)
    assert (output["permissionDecision"], output["updatedInput"]) == ("allow", edited)
    assert "rm logs/old" in output["additionalContext"]

    failure = {"hook_event_name": "PostToolUseFailure", "tool_input": edited, "error": "No file."}
    with hook(CALL | failure) as process:
        assert output_of(process) is None
    assert outcomes(desk) == ["errored"]
    assert list((tmp_path / "review-inbox-hook").iterdir()) == []


def test_it_denies_when_its_wait_ends_and_a_retry_takes_the_late_answer(desk, hook):
    with hook(BEFORE, wait=0) as process:
        first = output_of(process)
    desk.answer(REFUSE)
    with hook(BEFORE | {"tool_use_id": "toolu_2"}) as process:
        second = output_of(process)

    assert [each["permissionDecision"] for each in (first, second)] == ["deny", "deny"]
    assert "awaits approval" in first["permissionDecisionReason"]
    assert "Paid already." in second["permissionDecisionReason"]
    assert outcomes(desk) == ["not_run"]


def test_a_hook_that_is_stopped_blocks_and_leaves_the_approval_for_a_retry(desk, hook):
    with hook(BEFORE) as process:
        item = desk.asked()
        process.send_signal(signal.SIGTERM)
        assert (process.communicate(timeout=WAIT_SECONDS)[0], process.returncode) == ("", 2)
    desk.decide(item, APPROVE)
    with hook(BEFORE) as process:
        assert output_of(process)["permissionDecision"] == "allow"


def test_a_bad_set_up_or_event_ends_with_the_status_that_blocks(hook):
    with hook(BEFORE, token="") as untold, hook([], program=MAIN) as misused:
        for process, said in ((untold, "token is empty"), (misused, "not a tool event")):
            assert said in process.communicate(timeout=WAIT_SECONDS)[1]
            assert process.returncode == 2
