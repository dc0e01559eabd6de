import pytest

from reviewqueue.display import render_diff
from tests.display.fragment import Fragment

LETTER = "We counted 14 pallets at the north depot on Monday and will ship them this week."


def changed(before, after):
    page = Fragment(render_diff(before, after))
    return (
        [path.replace("\u203a", ">") for path in page.texts("p")],
        page.texts("del"),
        page.texts("ins"),
    )


def test_reordered_keys_are_no_change():
    assert render_diff({"a": 1, "b": [2]}, {"b": [2], "a": 1}) == ""


def test_changes_are_listed_by_path():
    before = {"to": ["a", "b"], "leg": {"kg": 5, "note": "x"}}
    after = {"to": ["a", "c"], "leg": {"kg": 5}, "rush": True}
    assert changed(before, after) == (
        ["to > item 2 changed", "leg > note removed", "rush added"],
        ["b", "x"],
        ["c", "true"],
    )


def test_removing_one_entry_does_not_change_those_after_it():
    assert changed(list(range(500)), list(range(1, 500))) == (["item 1 removed"], ["0"], [])


@pytest.mark.parametrize(
    ("after", "kind"),
    [("1", "text"), (1.0, "a decimal number"), (True, "true or false"), (None, "no value")],
)
def test_a_change_of_type_is_named(after, kind):
    assert changed({"n": 1}, {"n": after})[0] == [f"n changed from a whole number to {kind}"]


@pytest.mark.parametrize(
    ("after", "removed", "added"),
    [
        (LETTER.replace("14", "140"), ["14"], ["140"]),
        (LETTER + "\n", [], ["↵\n"]),
        (LETTER.replace("north", "north\u200b"), ["north"], ["north⟨U+200B⟩"]),
    ],
)
def test_long_text_is_compared_word_by_word(after, removed, added):
    assert changed(LETTER, after)[1:] == (removed, added)


def test_long_unchanged_stretches_fold():
    text = " ".join(f"word{n}" for n in range(1000))
    page = Fragment(render_diff(f"old {text}", f"new {text}"))
    assert "unchanged characters" in page.texts("summary")[0]
    assert "word500" in page.texts("details")[0]


def test_text_too_costly_to_compare_is_replaced_whole():
    before, after = "a b " * 20_000 + "x", "b a c " * 20_000 + "y"
    assert changed(before, after)[1:] == ([before], [after])


def test_very_many_changes_become_one_that_still_holds_every_value():
    before, after = {f"k{n}": 0 for n in range(1000)}, {f"k{n}": n + 1 for n in range(1000)}
    paths, _, [added] = changed(before, after)
    assert paths == ["Whole value changed"]
    assert '"k999": 1000' in added
