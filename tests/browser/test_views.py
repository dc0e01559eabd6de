"""The views of common actions, in Chromium."""

from playwright.sync_api import expect

from inbox.demo.coding_calls import CALLS
from tests.browser.inspection import faults_of
from tests.rig.cast import human_interrupt
from tests.rig.desk import eventually
from tests.rig.site import key

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}
EMAIL = {"to": "depot@example.com", "subject": "Late pallets", "content": "<b>Two</b> days late"}
EXAMPLES = [call for _, call in CALLS] + [{"name": "write_email", "args": EMAIL}]
# What a browser's form would change, were it sent as the fields hold it.
AWKWARD = "\n\ufeffa\r\nb\rc\t \u00a0e\u0301\u2028\x01 \n\n"


def asking(*calls):
    allowed = ["approve", "edit", "reject"]
    return {
        "action_requests": list(calls),
        "review_configs": [{"action_name": c["name"], "allowed_decisions": allowed} for c in calls],
    }


def test_each_view_is_wholly_in_sight_with_its_buttons(cast, make_item, visit):
    page = visit(cast.reviewer, "/healthz", viewport=LAPTOP)
    for call in EXAMPLES:
        page.goto(f"/items/{make_item(asking(call)).pk}/")
        expect(page.locator(".action-card")).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("button", name="Approve", exact=True)).to_be_in_viewport(ratio=1)

    page.goto(f"/items/{make_item(asking(*EXAMPLES)).pk}/")
    expect(page.locator(".action-card")).to_have_count(len(EXAMPLES))
    faults = faults_of(page, "views, light")
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    assert faults + faults_of(page, "views, dark") == []
    cut_off = "cards => cards.filter(card => card.scrollWidth > card.clientWidth).length"
    assert page.locator(".action-card").evaluate_all(cut_off) == 0


def test_folded_lines_and_the_raw_arguments_come_when_asked_for(cast, make_item, visit):
    old = "".join(f"line {number}\n" for number in range(2000))
    args = {"file_path": "a.py", "old_string": old, "new_string": old.replace("e 1500", "e 15")}
    item = make_item(human_interrupt("Edit", args | {"replace_all": True}))
    page = visit(cast.reviewer, f"/items/{item.pk}/", viewport=LAPTOP)
    change, raw = page.locator("ins.code-line"), page.locator(".action-raw pre")
    expect(change).to_be_in_viewport(ratio=1)

    page.get_by_text("496 unchanged lines").dblclick()
    page.get_by_text("496 unchanged lines").click()
    expect(page.locator(".code-line", has_text="line 1999")).to_be_visible()

    key(page, "v")
    expect(raw).to_be_in_viewport()
    expect(raw).to_contain_text('"file_path": "a.py"')
    expect(change).to_be_hidden()
    expect(page.locator(".action-note")).to_be_in_viewport()
    key(page, "v")
    expect(change).to_be_visible()


def test_an_edit_in_each_view_changes_only_what_was_typed(cast, open_desk, visit):
    edits = [{"oldText": AWKWARD, "newText": AWKWARD + "x"}]
    cases = [
        ("edit_file", "path", {"edits": edits}),
        ("Edit", "new_string", {"file_path": " a.py", "old_string": AWKWARD}),
        ("write_file", "file_path", {"content": AWKWARD}),
        ("execute", "command", {"description": AWKWARD, "timeout": 1.0}),
        ("sql_db_query", "query", {"parameters": ["007", 7, None]}),
        ("write_email", "subject", {"to": ["a@example.com "], "content": AWKWARD}),
        ("http_request", "url", {"method": "post", "body": '{"a":1.0,\r\n"a":2}'}),
        ("write_todos", "title", {"todos": [{"content": AWKWARD, "status": "pending"}]}),
    ]
    desk = open_desk("ask", undo_seconds=0)
    calls = [{"name": name, "args": {field: "DELETE FROM t"} | rest} for name, field, rest in cases]
    thread = desk.pause({"payload": asking(*calls)})
    item = desk.item(thread)
    page = visit(cast.reviewer, f"/items/{item.pk}/")
    parts = page.locator(".part")
    for index, (_, field, _) in enumerate(cases):
        parts.nth(index).locator(".choice", has_text="Edit").click()
        fields = parts.nth(index).locator(".action-fields")
        fields.get_by_label(field, exact=True).fill("UPDATE t")

    expect(parts.nth(1).locator(".action-preview ins")).to_have_text("UPDATE t")
    expect(parts.nth(4).locator(".action-note")).to_have_text("UPDATE has no WHERE clause.")
    page.locator("[data-send]").click()
    eventually(item.decisions.exists, "the decision")
    desk.deliver()

    [answer] = desk.agent.answers(thread)
    received = [each["edited_action"] for each in answer["decisions"]]
    wanted = [{"name": name, "args": {field: "UPDATE t"} | rest} for name, field, rest in cases]
    assert list(map(ascii, received)) == list(map(ascii, wanted))


def test_right_to_left_names_keep_their_places_in_code(cast, make_item, visit):
    one, two = "\u05d0\u05d1", "\u05d2\u05d3"
    item = make_item(
        asking(
            {"name": "execute", "args": {"command": f"cp {one} {two} > 7"}},
            {"name": "run_sql", "args": {"sql": f"INSERT INTO t VALUES ('{one}', '{two}', 7)"}},
            {"name": "Write", "args": {"path": f"/{one}/{two}/7/a", "content": ""}},
            {"name": "fetch", "args": {"url": f"https://example.com/{one}/{two}/7"}},
        )
    )
    page = visit(cast.reviewer, f"/items/{item.pk}/")
    left_to_right = """line => {
        const texts = document.createTreeWalker(line, NodeFilter.SHOW_TEXT), found = [];
        const wanted = /[\u05d0\u05d27]/g;
        while (texts.nextNode()) for (const each of texts.currentNode.data.matchAll(wanted)) {
            const range = new Range();
            range.setStart(texts.currentNode, each.index);
            range.setEnd(texts.currentNode, each.index + 1);
            found.push([range.getBoundingClientRect().x, each[0]]);
        }
        return found.sort((a, b) => a[0] - b[0]).map(each => each[1]).join("");
    }"""
    lines = page.locator(".code-line, .action-target").all()
    assert [line.evaluate(left_to_right) for line in lines] == ["\u05d0\u05d27"] * 4
