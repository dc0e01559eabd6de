import json

import pytest

from reviewqueue.display import render_diff, render_exact, render_value
from tests.display.fragment import PNG, Fragment


def shown(value):
    return Fragment(render_value(value))


def nested(value, levels):
    for _ in range(levels):
        value = {"in": value}
    return value


def test_values_that_look_alike_can_be_told_apart_by_their_text_alone():
    values = [0, "0", False, "false", None, "null", "", '""', " ", "007", 7, 7.0, "7", "7.0"]
    values += ["a", " a", "a ", "a\n", '"a"', [], {}, "[]", "{}", "[] empty list", "null no value"]
    values += [10**200, str(10**200)]
    assert len({" ".join(shown(value).text.split()) for value in values}) == len(values)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("Dock rota", "Dock rota"),
        ("03/06/2027", "03/06/2027"),
        ("**not bold**", "**not bold**"),
        (2**64 + 1, "18446744073709551617"),
        ("007", '"007" text'),
        (" a  ", '" a  " starts with 1 space, ends with 2 spaces'),
        ("Hello,\nbye\n", "Hello,\nbye\n ends with 1 line break"),
    ],
)
def test_a_value_is_shown_as_it_is(value, text):
    assert shown(value).text == text


def test_keys_keep_their_spelling_and_order():
    page = shown({"zip_code": 1, "Amount": 2, "Amount ": 3, "": 4})
    assert page.texts("dt") == ["zip_code", "Amount", '"Amount "', '""']


def test_flat_records_make_a_table_whatever_their_key_order():
    page = shown([{"sku": "A", "qty": 2}, {"qty": 1, "sku": "B"}])
    assert (page.texts("th"), page.texts("td")) == (["sku", "qty"], ["A", "2", "B", "1"])


@pytest.mark.parametrize("odd", [{"a": 1, "b": 2}, {}, {"a": [1]}, "text"])
def test_records_that_differ_make_a_list(odd):
    page = shown([{"a": 1}, odd])
    assert not page.all("table")
    assert len(page.all("div[@class='json-value']/ol/li")) == 2


def test_only_large_nested_values_fold():
    page = shown({"few": [1, 2], "many": [[1, 2]] * 20})
    assert page.texts("summary") == ["20 items, 60 values in all"]


def test_an_address_is_a_link_that_shows_itself():
    page = shown(["https://example.com/a?b=1", "javascript:alert(1)", "https://example.com/ x"])
    assert page.texts("a") == ["https://example.com/a?b=1"]


@pytest.mark.parametrize(
    "block",
    [
        f"data:image/png;base64,{PNG}",
        {"type": "image", "base64": PNG, "mime_type": "image/png"},
        {"type": "image", "source": {"type": "base64", "media_type": "image/gif", "data": PNG}},
        {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{PNG}"}},
    ],
)
def test_an_embedded_image_is_shown_as_the_kind_its_bytes_say(block):
    assert [img.get("src") for img in shown(block).all("img")] == [f"data:image/png;base64,{PNG}"]


def test_other_bytes_labelled_as_an_image_stay_text():
    page = shown({"type": "image", "data": "PHN2Zy8+", "url": "data:image/png;base64,PHN2Zy8+"})
    assert not page.all("img")
    assert page.text.count("PHN2Zy8+") == 2


@pytest.mark.parametrize("entry", [lambda n: n, lambda n: {"n": n}], ids=["list", "table"])
def test_entries_past_the_budget_are_kept_as_json(entry):
    entries = [entry(n) for n in range(50_000)]
    page = shown(entries)
    laid_out = len(page.all("li") + page.all("td"))
    assert laid_out <= 3000
    assert json.loads(page.texts("pre")[0]) == entries[laid_out:]


@pytest.mark.parametrize("render", [render_value, render_exact])
def test_depth_does_not_multiply_the_size(render):
    value = nested([0] * 100_000 + ["last"], 99)
    output = render(value)
    assert "last" in output
    assert len(output) < 2 * len(json.dumps(value))


@pytest.mark.parametrize("render", [render_value, render_exact, lambda v: render_diff(1, v)])
def test_a_value_that_is_not_even_storable_gets_a_notice(render):
    assert "cannot be shown" in render(nested(1, 100_000))
    assert "cannot be shown" in render(10**5000)


def test_the_exact_value_escapes_only_what_cannot_be_seen():
    page = Fragment(render_exact({"é": "<b>\u202e\xa0\U000e0041"}))
    assert page.text == '{\n  "é": "<b>\\u202e\\u00a0\\udb40\\udc41"\n}'
