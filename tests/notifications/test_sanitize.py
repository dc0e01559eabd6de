import re

import markdown
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewqueue.notifications.sanitize import sanitize

PIECES = [*"<>@[](){}*_~`|\\&#:.!;/-=\n\r ", "a", "1", "lt", "https", "www", "com", "\u202e"]


@pytest.mark.parametrize(
    "text",
    [
        "send_email: Pay $1,200.50 to Smith & Sons (invoice #4711) by 12:30:45.",
        "Flight MA-217, air waybill 160-45872910, ⟦email·1⟧",
        "請求書を承認しますか 👍",
    ],
)
def test_ordinary_words_are_left_alone(text):
    assert sanitize(text) == text


@settings(derandomize=True, max_examples=75, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_markdown_finds_nothing_in_it(text):
    line = f"New: {sanitize(text)} end"

    html = markdown.markdown(line, extensions=["pymdownx.magiclink", "pymdownx.tilde"])

    assert html == f"<p>{line.replace('&', '&amp;')}</p>"
    assert not re.search("[@\n\r\u202e]", line)
