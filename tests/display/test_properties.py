import json
import re
import unicodedata

from django.utils.safestring import SafeString
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewqueue import display
from reviewqueue.display.markdown_html import content
from reviewqueue.display.markdown_parser import parse
from reviewqueue.lib import jsontext
from tests.display.fragment import PNG, Fragment

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

SYNTAX = [
    *"\n \t*_~`\\[]()<>|#!&\"'-:{}",
    *["\n\n", "\n- ", "\n  - ", "\n1. ", "\n> ", "\n# ", "\n```", "\n---\n", "\n    ", "**", "~~"],
    *["](", "![", "]: ", ' "', '")', "\n|-|-|\n", "https://example.com/", "<!--", "-->", "[ ] "],
]
HOSTILE = [
    *["<script>", "</div>", "<img src=x onerror=x()>", '" onclick="x()', "<style>", "<details>"],
    *["[a](javascript:x())", "![a](//example.com/a)", "[a](/logout/)", "{: .badge #a hidden}"],
    *["&#x202e;", "&lt;", "\u202e", "\0", "\x02", "\ud800", "\ue000", "\r", "\U000e0041"],
    f"![](data:image/png;base64,{PNG})",
]
texts = st.lists(st.sampled_from(SYNTAX + HOSTILE) | st.text(max_size=4), max_size=25).map("".join)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=10,
)

TAGS = re.compile(
    r"a|b|bdi|blockquote|br|code|d[dlt]|del|details|div|em|h[3-6r]|img|input|ins|li|[ou]l|p|pre"
    r"|mark|wbr|small|span|strong|summary|t(able|body|d|h|head|r)"
)
ATTRIBUTES = {
    "href": r"(https?://[a-z0-9_.-]+|mailto:)\S*",
    "src": r"data:image/(png|jpeg|gif|webp);base64,[\w+/=]+",
    "class": r"markdown|unseen|address|nested|((plain|json|content|align|diff|link|list|code|real"
    r"|remote|embedded|exact|value)-[a-z]+ ?)+",
    "type": "checkbox",
    **dict.fromkeys(["alt", "aria-label", "checked", "dir", "disabled", "rel", "role"], ".*"),
    **dict.fromkeys(["scope", "tabindex", "target", "title"], ".*"),
}


def inert(output, attributes=ATTRIBUTES):
    """Fails unless the output is balanced HTML that cannot run, load, restyle or hide."""
    assert isinstance(output, SafeString)
    page = Fragment(output)
    for element in page.all("*"):
        assert TAGS.fullmatch(element.tag)
        for name, value in element.attrib.items():
            assert re.fullmatch(attributes[name], value)
    unseen = {c for c in page.text if unicodedata.category(c) in ("Cc", "Cs", "Co")}
    assert unseen <= set("\t\r\n")
    assert "\u202e" not in page.text
    return page


def leaves(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return [leaf for each in value for leaf in leaves(each)] if isinstance(value, list) else [value]


@seeded
@given(texts)
def test_no_text_becomes_markup_that_runs_loads_or_hides(text):
    assert "could not be read" not in inert(display.render_markdown(text)).text
    inert(display.render_line(text))
    assert "".join(inert(display.render_text(text)).texts("div")) == display.visible(text)


@seeded
@given(st.lists(st.lists(st.sampled_from(SYNTAX), max_size=3), min_size=3, max_size=20))
def test_every_word_of_markdown_survives(gaps):
    words = [f"w{number}w" for number in range(len(gaps))]
    text = "".join("".join(gap) + word for gap, word in zip(gaps, words, strict=True))
    assert re.findall(r"w\d+w", inert(display.render_markdown(text)).text) == words
    # Also without the fallback to plain text, which only a stray quote in a link should need.
    text = re.sub("[\"']", "", text)
    assert re.findall(r"w\d+w", Fragment(content(parse(text))).text) == words


@seeded
@given(values)
def test_any_json_renders_with_every_key_and_value(value):
    text = inert(display.render_value(value)).text
    for leaf in leaves(value):
        written = display.visible(leaf) if isinstance(leaf, str) else json.dumps(leaf)
        assert all(word in text for word in written.split())


@seeded
@given(values)
def test_the_exact_value_reads_back_unchanged(value):
    assert jsontext.same(json.loads(inert(display.render_exact(value)).text), value)


@seeded
@given(values, values)
def test_a_diff_is_empty_exactly_when_nothing_changed(before, after):
    assert display.render_diff(before, before) == ""
    page = inert(display.render_diff(before, after))
    assert bool(page.all("del") + page.all("ins")) != jsontext.same(before, after)


@seeded
@given(*[st.lists(st.sampled_from(["a", "b", "<c>", " ", "  "]), max_size=20).map("".join)] * 2)
def test_a_word_diff_holds_both_texts(old, new):
    opening = "An opening that is long enough for the text to be compared by words: "
    output = display.render_diff(opening + old, f"{opening}{new}.")
    for other_side, text in (("ins", opening + old), ("del", f"{opening}{new}.")):
        one_side = re.sub(f"<{other_side}>.*?</{other_side}>", "", output)
        assert Fragment(one_side).texts("div") == [text]
