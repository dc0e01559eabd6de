import re
from pathlib import Path

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.sources.kinds import KINDS, PUSH, SourceKind

ROOT = Path(__file__).parents[2]


def test_outside_the_table_of_kinds_only_the_demo_names_one():
    names = "|".join(KINDS)
    naming = re.compile(
        rf"""kinds( import .*|\.)\b({names.upper()})\b|kind\w*\W{{1,9}}["']({names})["']"""
    )
    folders = ("reviewqueue", "inbox", "templates", "static")
    files = [each for folder in folders for each in (ROOT / folder).rglob("*.*")]

    found = {
        str(each.relative_to(ROOT))
        for each in files
        if each.suffix in (".py", ".html", ".js") and "migrations" not in each.parts
        if naming.search(each.read_text())
    }

    assert found == {"inbox/demo/credit_inbox.py", "inbox/demo/history.py"}


def test_one_more_record_is_a_kind_that_an_admin_can_add_and_an_agent_can_ask_in(cast, monkeypatch):
    kind = SourceKind(
        name="polled", label="Polled", source=PUSH.source, has_url=False, takes_pushes=True
    )
    monkeypatch.setitem(KINDS, kind.name, kind)

    form = cast.admin.client().get("/inboxes/new/?kind=polled").context["form"]
    actions.add(OPERATOR, "desk", actions.Settings(), kind.name)
    pushed = cast.admin.api()("POST", "/inboxes/desk/items", {"key": "1", "payload": "Go? (y/n)"})

    assert not {"url", "graph", "callback_url"} & form.fields.keys()
    assert pushed.status_code == 201
    assert "Polled · no callback" in cast.admin.client().get("/inboxes/").text
