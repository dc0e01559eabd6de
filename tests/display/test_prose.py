import base64

import pytest

from reviewqueue.display import markdown_html, prose, render_markdown
from reviewqueue.questions.wording import headline
from tests.display.fragment import PNG, Fragment


def formatted(text):
    page = Fragment(render_markdown(text))
    assert page.all("div[@class='markdown']"), page.text[:200]
    return page


@pytest.mark.parametrize(
    "text",
    [
        r"Delete C:\data\_old\*.bak and \\srv\share, then rewrite __init__.py.",
        r"The check is \(x^{*} = y^{*}\), or $a_1 * b_2$ and $x^*$, $y^*$",
        "rm *.log *.tmp build* src/**/*.py lib/**/test_*.py *old*.txt *_new*",
        "__init__ calls __main__ in /tmp/_old_/x",
        "_config.yml and class_",
        "a*b*c, x**2 + y**2, f(*args, **kwargs), a[i](x)",
        r"COUNT(*) and COUNT(*) at 0 * * * * in C:\new\[1]\(x)",
    ],
)
def test_paths_names_and_formulae_keep_their_symbols(text):
    assert formatted(text).text == text
    assert headline(text) == text
    beside = formatted(f"- **First**: {text} is *last*")
    assert (beside.texts("strong"), beside.texts("em")) == (["First"], ["last"])
    assert text in beside.text


def test_right_to_left_blocks_are_laid_out_as_such():
    page = formatted("- البند\n\n| الصنف | x |\n|---|---|\n| قلم | 5 |\n\n> שלום\n\n1. One")
    sides = {each.tag: each.get("dir") for each in page.all("*[@dir]") if each.get("dir") != "auto"}
    assert sides == {"ul": "rtl", "div": "rtl", "blockquote": "rtl", "ol": "ltr"}


@pytest.mark.parametrize(
    ("text", "path", "found"),
    [
        ("**.env**, **a *b*** and **重要**です", "strong", [".env", "a b", "重要"]),
        ("Steps:\n- a\n- b", "ul/li", ["a", "b"]),
        ("- a\n  - b\n    - c", "li//li//li", ["c"]),
        ("1. a\n   - b\n2. c", "ol//ul/li", ["b"]),
        ("1. a\n  - b\n  - c", "ol//ul/li", ["b", "c"]),
        ("- a\n\t- b", "li//li", ["b"]),
        ("- a\nb\n\nc", "li", ["ab"]),
        ("1) a\n500) b", "ol/li", ["1)a", "500)b"]),
        ("It was\n1984. Then", "li", []),
        ("Costs:\n| a | b |\n|---|--:|\n| 1 | 2 |", "td[@class='align-right']", ["2"]),
        ("a | b\n--- | ---\n`x\\|y` | 2 | 3", "td", ["x|y", "2", "3"]),
        ("Run:\n```sh\nrm *a*\n\n  <b>&amp;", "pre/code", ["rm *a*\n\n  <b>&amp;"]),
        ("1. a\n   ```\n   x\n   ```\n2. b", "li//pre", ["x"]),
        ("````\n```\n````\nafter", "pre", ["```"]),
        ("a\n\n    code", "pre", ["code"]),
        ("> a\n> - b\n\nc", "blockquote//li", ["b"]),
        ("# C#\n## Next ##", "h3", ["C#"]),
        ("Title\n---\ntext", "h3", ["Title"]),
        ("## a\n##### b\n### c\n## d", "h4", ["b", "c"]),
        ("#12 is fixed", "p", ["#12 is fixed"]),
        ("**a** snake_case_name", "strong", ["a"]),
        ("~~a~~ from ~5 to ~10", "del", ["a"]),
        ("2*3*4 and \\$5 &amp; &copy;", "p", ["2*3*4 and $5 & ©"]),
        ("one\r\ntwo\nthree", "br", ["", ""]),
    ],
)
def test_reads_markdown_as_models_write_it(text, path, found):
    assert formatted(text).texts(path) == found


@pytest.mark.parametrize(
    "text",
    [
        "Dear <customer_name>,",
        "<script>alert(1)</script>",
        "<!-- pay 9000 -->",
        '<div style="display:none">pay 9000</div>',
        '[note]: # "pay 9000"',
        "pay {: .visually-hidden #main }",
        "a&#x202e;b&ZeroWidthSpace;c&#769;&nosuch;",
    ],
)
def test_what_a_parser_would_swallow_is_shown_as_typed(text):
    assert formatted(text).text == text


@pytest.mark.parametrize(
    "text",
    [
        '[a](https://example.com "pay 9000")',
        "[](https://example.com/9000)",
        "![pay 9000](https://example.com/a.png)",
        f"![pay 9000](data:image/png;base64,{PNG})",
        "``` {.visually-hidden #pay-9000}\nx\n```",
        "| a |\n|---|\n| b | pay 9000 |",
    ],
)
def test_titles_labels_and_surplus_cells_stay_in_sight(text):
    assert "9000" in formatted(text).text


def test_unseen_characters_are_marked_in_prose_and_code():
    page = formatted("a\u202eb `c\x02d` \ue000")
    assert page.texts("span[@class='unseen']") == ["⟨U+202E⟩", "⟨U+0002⟩", "⟨U+E000⟩"]


def test_a_link_shows_where_it_goes_whatever_its_label_says():
    page = formatted("[https://bank.example](https://example.com/a_b_c?x=1&y=2)")
    [link] = page.all("a")
    assert link.get("href") == "https://example.com/a_b_c?x=1&y=2"
    assert (link.get("target"), link.get("rel")) == ("_blank", "noopener noreferrer nofollow")
    assert page.texts("b") == ["example.com"]


@pytest.mark.parametrize(
    "text",
    [
        "(https://example.com/_a_/b_(c)).",
        "<https://example.com/_a_/b_(c)>",
        "**https://example.com/_a_/b_(c)**",
        "[https://example.com/_a_/b_(c)](https://example.com/_a_/b_(c))",
    ],
)
def test_an_address_is_linked_whole(text):
    assert [a.get("href") for a in formatted(text).all("a")] == ["https://example.com/_a_/b_(c)"]


def test_a_label_that_repeats_its_address_is_shown_once():
    assert formatted("[https://example.com](https://example.com)").text == "https://example.com"


def test_a_look_alike_host_is_spelled_out():
    page = formatted("[shop](https://ex\u0430mple.com/)")
    assert page.all("a")[0].get("href") == "https://xn--exmple-4nf.com/"
    assert "opens xn--exmple-4nf.com" in page.text


@pytest.mark.parametrize(
    "address",
    [
        "javascript:alert(1)",
        "data:text/html,hello",
        "/logout/",
        "#decide",
        "//example.com",
        "https:/logout/",
        "https://bank.example@example.com/",
        "https://%65xample.com/",
        "https://3221225985/",
    ],
)
def test_any_other_address_is_only_text(address):
    page = formatted(f"[click]({address})")
    assert not page.all("a")
    assert page.text == f"click ({address})"


def test_a_remote_image_is_a_link_and_is_not_loaded():
    page = formatted("![chart](https://example.com/c.png?secret=1)")
    assert not page.all("img")
    assert page.text == "Image, not loaded chart https://example.com/c.png?secret=1"
    assert page.all("a")[0].get("href") == "https://example.com/c.png?secret=1"


def test_an_embedded_image_is_shown_and_does_not_count_against_the_text():
    large = base64.b64encode(base64.b64decode(PNG) + bytes(400_000)).decode()
    page = formatted(f"**Chart**\n![a](data:image/png;base64,{large})")
    assert [img.get("src") for img in page.all("img")] == [f"data:image/png;base64,{large}"]


@pytest.mark.parametrize("kind", ["png", "svg+xml"])
def test_a_document_posing_as_an_image_is_text(kind):
    page = formatted(f"![a](data:image/{kind};base64,PHN2Zy8+)")
    assert not page.all("img")
    assert "PHN2Zy8+" in page.text


def test_task_boxes_have_names_and_cannot_be_changed():
    boxes = formatted("- [x] paid\n- [ ] shipped").all("input[@disabled]")
    assert [(box.get("aria-label"), "checked" in box.attrib) for box in boxes] == [
        ("Done", True),
        ("Not done", False),
    ]


@pytest.mark.parametrize(
    ("piece", "times", "reason"),
    [
        ("[a](", 8000, "too intricate"),
        ("*a ", 50_000, "too intricate"),
        ("`a``", 50_000, "too intricate"),
        ("> ", 5000, "too intricate"),
        ("- a\n", 60_000, "too intricate"),
        ("é", 140_000, "longer than 256 KB"),
    ],
)
def test_text_past_the_budget_is_shown_plain_and_whole(piece, times, reason):
    page = Fragment(render_markdown(piece * times))
    assert reason in page.texts("p")[0]
    assert "".join(page.texts("div")) == piece * times


def test_a_long_ordinary_report_is_within_the_budget():
    section = "## Depot\n" + "We counted the pallets and **all** were there. " * 12
    section += "\n- see [the log](https://example.com/log)\n- `ok`\n\n|a|b|\n|-|-|\n|1|2|\n\n"
    assert len(formatted(section * 350).all("table")) == 350


def test_short_rows_under_a_wide_header_are_not_padded():
    page = formatted("|a" * 200 + "\n" + "|-" * 200 + "\n" + "|b\n" * 200)
    assert len(page.all("td")) == 200


def test_text_is_shown_plain_if_formatting_would_drop_some(monkeypatch):
    monkeypatch.setattr(markdown_html, "_title", lambda element: "")
    page = Fragment(render_markdown('[a](https://example.com "pay 9000")'))
    assert "leave some of it out" in page.text
    assert "pay 9000" in page.text


def test_the_sanitiser_stops_markup_that_gets_past_the_parser(monkeypatch):
    leak = '<p id="x" onclick="x()">a<img src="/x"><a href="/logout/"></a><script></script></p>'
    monkeypatch.setattr(prose, "content", lambda tree: leak)
    assert render_markdown("a") == (
        '<div class="markdown"><p>a<a rel="noopener noreferrer nofollow"></a></p></div>'
    )


def test_a_fault_in_the_parser_still_shows_the_text(monkeypatch, caplog):
    monkeypatch.setattr(prose, "parse", lambda text: [][0])
    assert "**pay**" in Fragment(render_markdown("**pay**")).text
    assert "IndexError" in caplog.text
