"""Whatever the arguments, a view shows all of each, unaltered, and is inert."""

import json
import re

import pytest
from django.utils.safestring import SafeString
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewqueue.actions import VIEWS, view_for
from reviewqueue.actions.comparing import Budget, stretches
from reviewqueue.actions.views.file_write import LANGUAGES
from reviewqueue.display import render_line, render_value, visible
from reviewqueue.lib import jsontext
from tests.display.fragment import Fragment
from tests.display.test_properties import ATTRIBUTES, HOSTILE, inert

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=30)

OF_VIEWS = ATTRIBUTES | {
    "class": ATTRIBUTES["class"] + r"|((action|is|code|message|plan)(-[a-z_]+)? ?)+",
    "data-line": "[0-9]+",
    "data-indent": "[0-9]+",
    "data-ending": "CRLF|no line break",
    "translate": "no",
}
PIECES = [
    *HOSTILE,
    *"\n\n\n \t\"'`\\;|&#(){}<>@/=",
    *["\r\n", " && ", "2>&1", "$(", "<<EOF\n", "--", "/*", "*/", "rate", "rate 1.5\n", "\ufeff"],
    *["DELETE FROM t", " WHERE ", "def f():", "\u0430", "e\u0301\u0301\u0301\u0301\u0301", "⟦a·1⟧"],
    *["👩\u200d🚀", "\x0c", "\u2028", '<a data-fold="0"></a>', "same\n" * 12, "line\n" * 320],
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join)
values = st.none() | st.integers() | texts | st.lists(texts, max_size=2)
others = st.dictionaries(texts.map("x".__add__), values, max_size=2)
paths = st.builds(
    "{}.{}".format, texts, st.sampled_from([each[0] for each in LANGUAGES.values()] + ["txt"])
)
pairs = st.builds(lambda a, b, c, d: (a + b + d, a + c + d), texts, texts, texts, texts)


def text_of(element):
    return "".join(element.itertext())


def find(page, look):
    return [each for each in page.root.iter() if look in each.get("class", "").split()]


def shown(page, look):
    return "".join(map(text_of, find(page, look)))


def on_one_line(text):
    return Fragment(render_line(text)).text


def singly(text):
    """A run of one unseen character has one mark, or two where a change starts inside it."""
    return re.sub(r"(⟨U\+\w+) \xd7(\d+)⟩", lambda run: f"{run[1]}⟩" * int(run[2]), text)


def side(diff, without):
    return "".join(
        singly(text_of(line))
        for line in diff.iter()
        if line.get("class") == "code-line" and line.tag != without
    )


def check_edits(page, path, edits):
    assert visible(path).replace("\n", "↵") in shown(page, "action-target")
    for diff, (old, new) in zip(find(page, "is-diff"), edits, strict=True):
        # Pieces of a file are compared as lines. The two get the same ending, or neither gets one.
        assert (side(diff, "ins"), side(diff, "del")) in [
            tuple(text and singly(visible(text + end)) for text in (old, new))
            for end in ("", "\n", "\r\n")
        ]
        assert bool(diff.findall(".//ins") + diff.findall(".//del")) == (old != new)


def file_edit(draw):
    path, edits = draw(paths), draw(st.lists(pairs, min_size=1, max_size=2))
    args = {"path": path, "edits": [{"oldText": old, "newText": new} for old, new in edits]}
    if len(edits) == 1:
        args = {"file_path": path, "old_string": edits[0][0], "new_string": edits[0][1]}
    return "edit_file", args, lambda page: check_edits(page, path, edits)


def code(name, key, **more):
    def make(draw):
        args = {key: draw(texts)} | {each: draw(strategy) for each, strategy in more.items()}

        def check(page):
            assert shown(page, "code-line") == visible(args[key])
            for each in more:
                assert visible(args[each]).replace("\n", "↵") in shown(page, "action-target")

        return name, args, check

    return make


def message(draw):
    to, bcc = draw(st.lists(texts.filter(bool), min_size=1, max_size=3)), draw(texts.filter(bool))
    subject, body = draw(texts.filter(bool)), draw(texts.filter(bool))

    def check(page):
        assert list(map(text_of, find(page, "message-person"))) == [*map(on_one_line, [*to, bcc])]
        assert shown(page, "message-subject") == on_one_line(subject)
        [element] = find(page, "message-body")
        assert "".join(map(text_of, element.findall(".//div"))) == visible(body)

    return "send_email", {"to": to, "bcc": bcc, "subject": subject, "body": body}, check


def http(draw):
    url = draw(st.sampled_from(["", "https://", "https://a@example.com/"])) + draw(texts)
    method, body, headers = draw(texts), draw(texts) + "x", draw(others)

    def check(page):
        assert shown(page, "action-verb") == on_one_line(method)
        assert shown(page, "action-target") == on_one_line(url)
        assert shown(page, "code-line") == visible(body)
        assert shown(page, "action-values") == Fragment(render_value(headers)).text

    return "http_request", {"method": method, "url": url, "headers": headers, "body": body}, check


def plan(draw):
    statuses = st.sampled_from(["pending", "in_progress", "completed", "<b>blocked"])
    step = st.fixed_dictionaries({"content": texts, "status": statuses, "activeForm": texts})
    steps = draw(st.lists(step, min_size=1, max_size=3))

    def check(page):
        for element, each in zip(find(page, "plan")[0], steps, strict=True):
            *content, rest = element[0]
            lines = [line for part in content for line in part.iter("div")]
            assert "".join(map(text_of, lines)) == visible(each["content"])
            assert Fragment(render_value({"activeForm": each["activeForm"]})).text in text_of(rest)
            assert each["status"].replace("_", " ") in text_of(element).lower()

    return "write_todos", {"todos": steps}, check


CALLS = {
    "file_edit": file_edit,
    "file_write": code("write_file", "content", path=paths),
    "shell": code("execute", "command"),
    "sql": code("sql_db_query", "query"),
    "message": message,
    "http": http,
    "plan": plan,
}


@pytest.mark.parametrize("view", VIEWS)
@seeded
@given(st.data(), others)
def test_a_view_shows_each_value_whole_and_is_inert(view, data, unknown):
    name, args, check = CALLS[view](data.draw)
    bound = view_for(name, args | unknown)
    assert bound.view.id == view
    page = inert(SafeString(bound.draw().whole), OF_VIEWS)
    inert(SafeString(bound.preview()), OF_VIEWS)

    [card], [raw] = find(page, "action-card"), find(page, "action-raw")
    assert jsontext.same(json.loads(text_of(raw.find("pre"))), args | unknown)
    card.remove(raw)
    if unknown:
        assert text_of(card[-1]) == Fragment(render_value(unknown)).text
        card.remove(card[-1])
    check(page)
    for summary in page.all("summary"):
        assert re.match("[0-9]", text_of(summary)), "A fold says how much it holds."


@seeded
@given(st.randoms(use_true_random=True), st.sampled_from([3, 300, 3000]))
def test_a_long_diff_holds_both_texts_in_order(random, kinds):
    old = [str(random.randrange(kinds)) for _ in range(400)]
    new = list(old)
    for _ in range(random.randrange(20)):
        at, source = random.randrange(400), random.randrange(400)
        new[at : at + random.randrange(9)] = old[source : source + random.randrange(9)]
    diff = stretches(old, new, Budget())
    assert [line for each in diff for line in each.old] == old
    assert [line for each in diff for line in each.new] == new
    assert all(each.old == each.new for each in diff if each.same)
