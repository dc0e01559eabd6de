import pytest

from reviewqueue.display import render_line, render_text, visible
from tests.display.fragment import Fragment


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("invoice\u202egpj.exe", "invoice⟨U+202E⟩gpj.exe"),
        ("a\0b\ud800", "a⟨U+0000⟩b⟨U+D800⟩"),
        ("paid\rrefused\x1b[2J", "paid⟨U+000D⟩refused⟨U+001B⟩[2J"),
        ("pay\u200dpal", "pay⟨U+200D⟩pal"),
        ("a" + "\u200b" * 500, "a⟨U+200B \xd7500⟩"),
        ("a\ufe0f", "a⟨U+FE0F⟩"),
        ("😀\ufe0f\ufe01\U000e0100", "😀\ufe0f⟨U+FE01⟩⟨U+E0100⟩"),
        ("🏴\U000e0070\U000e007f", "🏴⟨U+E0070⟩⟨U+E007F⟩"),
        ("\u06cc\u200c\u200c\u200d", "\u06cc\u200c⟨U+200C⟩⟨U+200D⟩"),
        ("Z" + "\u0301" * 90, "Z" + "\u0301" * 4 + "⟨U+0301 \xd786⟩"),
    ],
    ids=ascii,
)
def test_characters_that_cannot_be_seen_become_marks(text, shown):
    assert visible(text) == shown
    assert Fragment(render_text(text)).text == shown
    assert Fragment(render_line(text)).text == shown


@pytest.mark.parametrize(
    "text",
    [
        "👩\u200d👩\u200d👧 👩🏽\u200d💻 ❤\ufe0f\u200d🔥 ⚠\ufe0f 1\ufe0f\u20e3",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "می\u200cد\u0627نم",
        "क्\u200dष",
        "Vie\u0323\u0302t",
        "one\r\ntwo\tthree",
    ],
    ids=ascii,
)
def test_ordinary_writing_is_left_alone(text):
    assert visible(text) == text


def test_a_line_shows_its_breaks_and_cannot_turn_its_neighbours_round():
    assert Fragment(render_line("<b>a</b>\r\nb")).texts("bdi") == ["<b>a</b>↵b"]


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        ("word " * 1000, "3,000 more characters"),
        ("Pay 5" + "\n" * 100 + "000", "73 more characters (71 lines)"),
    ],
    ids=["long", "tall"],
)
def test_long_text_folds_and_says_how_much_more_there_is(text, summary):
    page = Fragment(render_text(text))
    assert page.texts("summary") == [summary]
    assert "".join(page.texts("div")) == text


def test_a_flood_of_marks_is_shown_whole_with_few_elements():
    page = Fragment(render_line("a\u200b" * 5000))
    assert page.text == "a⟨U+200B⟩" * 5000
    assert len(page.all("span")) == 100


def test_a_number_after_a_right_to_left_name_keeps_its_sign_in_front():
    assert Fragment(render_line("شركة النور · -50")).texts("bdi/bdi") == ["شركة النور", "-50"]
