"""Text as lines of code, in colour where that is cheap."""

import re
import time
from collections.abc import Iterable, Sequence
from itertools import groupby

from pygments.lexers import get_lexer_by_name
from pygments.token import Token

from reviewqueue.display import visible
from reviewqueue.display.text import escaped

# Some of Pygments' patterns take quadratic time or worse, so it gets only the start of a text.
MAX_COLOURED = 20_000
MAX_SECONDS = 0.25
_LONG_RUN = re.compile(r"\s{200}|[^\n]{2000}")
# Past this, the rest is one element, which a browser lays out far faster.
MAX_LINES = 10_000

_LOOKS = (
    (Token.Comment.Preproc, "keyword"),
    (Token.Comment, "comment"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Generic.Heading, "keyword"),
    (Token.Generic.Subheading, "keyword"),
    (Token.Literal.String, "string"),
    (Token.Literal.Number, "number"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Tag, "name"),
    (Token.Name.Variable, "name"),
    (Token.Operator, "operator"),
    (Token.Punctuation, "operator"),
)

Span = tuple[str, str]  # A look, which may be empty, and text.


def split_lines(text: str) -> list[str]:
    """Each with its line feed. `str.splitlines` also breaks at characters that an editor shows."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def coloured(text: str, language: str) -> list[Span]:
    """The spans always add up to the text."""
    spans: list[Span] = []
    done = 0
    if language:
        start = _LONG_RUN.split(text[:MAX_COLOURED], maxsplit=1)[0]
        # A fence in Markdown could otherwise name any of Pygments' lexers.
        lexer = get_lexer_by_name(language, handlecodeblocks=False)
        deadline = time.thread_time() + MAX_SECONDS
        # `get_tokens` would rewrite line endings. Many patterns need the last line to have one.
        for _, kind, token in lexer.get_tokens_unprocessed(start + "\n"):
            piece = token[: len(start) - done]
            if not text.startswith(piece, done) or time.thread_time() > deadline:
                break
            spans.append((next((look for family, look in _LOOKS if kind in family), ""), piece))
            done += len(piece)
    return [span for span in (*spans, ("", text[done:])) if span[1]]


def by_line(spans: Iterable[Span]) -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    for look, text in spans:
        for piece in split_lines(text):
            lines[-1].append((look, piece))
            if piece.endswith("\n"):
                lines.append([])
    return [line for line in lines if line]


def text_of(spans: Iterable[Span]) -> str:
    return "".join(text for _, text in spans)


def draw_lines(lines: Sequence[Sequence[Span]], first: int = 1) -> str:
    rows = [
        f'<div class="code-line" data-line="{number}">{_painted(line)}</div>'
        for number, line in enumerate(lines[:MAX_LINES], first)
    ]
    if rest := "".join(map(text_of, lines[MAX_LINES:])):
        rows.append(f'<div class="code-line" data-line="…">{escaped(rest)}</div>')
    return "".join(rows)


def code_block(inside: str, look: str = "") -> str:
    return f'<div class="code-lines {look}" dir="ltr" translate="no">{inside}</div>'


def _painted(line: Sequence[Span]) -> str:
    text = text_of(line)
    # Whether a character gets a mark depends on its neighbours, so such a line is not cut up.
    if not text.replace("\r\n", "").isascii() and visible(text) != text:
        return escaped(text)
    body = text.removesuffix("\r\n") if text.endswith("\r\n") else text
    pieces, room = [], len(body)
    for look, run in groupby(line, key=lambda span: span[0]):
        piece = text_of(run)[:room]
        room -= len(piece)
        pieces.append(
            f'<span class="is-{look}">{escaped(piece)}</span>' if look else escaped(piece)
        )
    return "".join(pieces) + text[len(body) :]
