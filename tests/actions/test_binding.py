import json

import pytest

from reviewqueue.actions import ActionMapping, view_for

EDIT = {"file_path": "/app/rates.py", "old_string": "a\nb\n", "new_string": "a\nc\n"}
EDITED = "Edit rates.py (+1 \N{MINUS SIGN}1)"
MCP_EDIT = {"path": "rates.py", "edits": [{"oldText": "b", "newText": "c"}], "dryRun": False}
EMAIL = {"to": "depot@example.com", "subject": "Late pallets", "content": "Hello"}
POST = json.dumps({"url": "https://example.com/a", "data": {}})
LONG_SELECT = f"SELECT {'column_name, ' * 9}id FROM t"
TODOS = [{"content": "Read", "status": "completed"}, {"content": "Fix", "status": "pending"}]


@pytest.mark.parametrize(
    ("name", "args", "headline", "holds_all"),
    [
        ("edit_file", EDIT, EDITED, False),
        ("Edit", EDIT | {"replace_all": True}, EDITED, False),
        ("mcp__files__edit_file", MCP_EDIT, EDITED, False),
        ("Write", {"file_path": "C:\\a\\b.md", "content": "x\ny\n"}, "Write b.md (2 lines)", False),
        ("execute", {"command": "shred ledger.db"}, "Run: shred ledger.db", True),
        ("Bash", {"command": "ls", "timeout": 5}, "Run: ls", False),
        ("Bash", {"command": "echo a\nrm b"}, "Run: echo a ↵ rm b", False),
        ("Bash", {"command": "rm 'a  b'"}, "Run: rm 'a b'", False),
        ("Bash", {"command": "x" * 200}, f"Run: {'x' * 114}…", False),
        ("sql_db_query", {"query": "DELETE FROM t"}, "SQL: DELETE FROM t", True),
        ("sql_db_query", {"query": "-- a\nDROP t"}, "SQL: -- a ↵ DROP t", False),
        ("Bash", {"command": "ls" + "\n" * 200 + "rm b"}, "Run: ls ↵ rm b", False),
        ("Bash", {"command": "curl \u0430.com"}, "Run: curl \u0430.com", False),
        ("Bash", {"command": "cp \u05d0 1 2"}, "Run: cp \u05d0…", False),
        ("run_sql", {"sql": LONG_SELECT}, f"SQL: SELECT {'column_name, ' * 4}…", False),
        (
            "run_sql",
            {"sql": f"{LONG_SELECT}; DELETE FROM t"},
            f"SQL (SELECT, DELETE): SELECT {'column_name, ' * 3}…",
            False,
        ),
        (
            "send_email",
            EMAIL | {"cc": "", "bcc": [" "]},
            "Email to depot@example.com: Late pallets",
            False,
        ),
        ("send_sms", {"to": "a@\u0430.com", "text": "Hi"}, "Message to a@\u0430.com: Hi", False),
        ("write_email", EMAIL, "Email to depot@example.com: Late pallets", False),
        (
            "send_email",
            EMAIL | {"bcc": ["a@example.org"]},
            "Email to depot@example.com and 1 more: Late pallets",
            False,
        ),
        ("send_message", {"channel": "#ops", "text": "Done"}, "Message to #ops: Done", True),
        ("requests_get", {"url": "https://example.com"}, "GET https://example.com", True),
        ("requests_post", {"text": POST}, "POST https://example.com/a", False),
        ("fetch", {"url": "https://example.com"}, "Request to https://example.com", True),
        ("write_todos", {"todos": TODOS}, "Plan of 2 steps: Fix", False),
    ],
)
def test_headlines(name, args, headline, holds_all):
    bound = view_for(name, args)
    assert (bound.headline, bound.headline_holds_all) == (headline, holds_all)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("pay", {"command": "ls"}),
        ("execute", {"order": 7}),
        ("execute", {"command": ["ls"]}),
        ("edit_file", EDIT | {"path": "/etc/passwd"}),
        ("edit_file", EDIT | {"edits": MCP_EDIT["edits"]}),
        ("edit_file", {"path": "a", "old_string": "b"}),
        ("requests_post", {"text": "not JSON"}),
        ("write_todos", {"todos": []}),
        ("requests_delete", {"url": "https://example.com", "method": "GET"}),
        ("send_email", EMAIL | {"bcc": [{"address": "a@example.org"}]}),
    ],
)
def test_a_call_that_does_not_fit_has_no_view(name, args):
    assert view_for(name, args) is None


def test_a_mapping_gives_a_view_to_its_action_alone():
    mappings = [ActionMapping("ssh", "shell", {"command": "line"})]
    assert view_for("ssh", {"line": "reboot"}, mappings).headline == "Run: reboot"
    assert view_for("ssh", {"line": 3}, mappings) is None
    assert view_for("telnet", {"line": "reboot"}, mappings) is None
