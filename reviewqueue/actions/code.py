"""Text as lines of code, in colour where that is cheap."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import count, groupby

from pygments.lexers import get_lexer_by_name
from pygments.token import Token

from reviewqueue.actions.word_order import in_order
from reviewqueue.display import visible
from reviewqueue.display.text import escaped

# Some of Pygments' patterns take quadratic time or worse, so it gets only the start of a text.
MAX_COLOURED = 20_000
MAX_SECONDS = 0.25
MAX_INDENT = 12
_LONG_RUN = re.compile(r"\s{200}|(?<!\S)\S{1000}")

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
        run = _LONG_RUN.search(text, 0, MAX_COLOURED)
        start = text[: run.end() if run else MAX_COLOURED]
        # A fence in Markdown could otherwise name any of Pygments' lexers.
        lexer = get_lexer_by_name(language, handlecodeblocks=False)
        deadline = time.thread_time() + MAX_SECONDS
        # `get_tokens` would rewrite line endings. Many patterns need the last line to have one.
        for _, kind, token in lexer.get_tokens_unprocessed(start + "\n"):
            piece = token[: len(start) - done]
            if not text.startswith(piece, done) or time.thread_time() > deadline:
                break
            spans.append((_look(kind), piece))
            done += len(piece)
    return [span for span in (*spans, ("", text[done:])) if span[1]]


@cache
def _look(kind: tuple[str, ...]) -> str:
    return next((look for family, look in _LOOKS if kind[: len(family)] == family), "")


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


def draw_lines(lines: Sequence[Sequence[Span]], first: int = 1, *, is_code: bool = False) -> str:
    """`is_code` says that words outside quotes and comments are names, and never prose."""
    marks, order = count(), in_order if is_code else str
    return "".join(
        f'<div class="code-line" data-line="{number}"{hanging(text_of(line))}>'
        f"{_painted(line, marks, order)}</div>"
        for number, line in enumerate(lines, first)
    )


def hanging(line: str) -> str:
    """An attribute that keeps the wrapped rest of a line to the right of its start."""
    start = line[:MAX_INDENT].expandtabs(4)[:MAX_INDENT]
    indent = len(start) - len(start.lstrip(" "))
    return f' data-indent="{indent}"' if indent else ""


def code_block(inside: str, look: str = "") -> str:
    return f'<div class="code-lines {look}" dir="ltr" translate="no">{inside}</div>'


def _painted(line: Sequence[Span], marks: Iterator[int], order: Callable[[str], str]) -> str:
    text = text_of(line)
    # Whether a character gets a mark depends on its neighbours, so such a line is not cut up.
    if not text.replace("\r\n", "").isascii() and visible(text) != text:
        return order(escaped(text, marks))
    body = text.removesuffix("\r\n") if text.endswith("\r\n") else text
    pieces, room = [], len(body)
    for look, run in groupby(line, key=lambda span: span[0]):
        piece = text_of(run)[:room]
        room -= len(piece)
        shown = escaped(piece, marks)
        shown = shown if look in ("string", "comment") else order(shown)
        pieces.append(f'<span class="is-{look}">{shown}</span>' if look else shown)
    return "".join(pieces) + text[len(body) :]
