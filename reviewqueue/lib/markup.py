"""Which of Markdown's symbols format the text, and which belong to a path, a name or a formula.

Markdown alone reads `__init__.py` as a bold "init" and `logs\\_old` as "logs_old", which are other
files. So a symbol is taken for formatting only where it plainly is, and otherwise it is shown.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_TOKENS = re.compile(
    r"(?P<code>(?<!`)(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`))"
    r"|(?P<formula>\\\(.{1,2000}?\\\)|\\\[.{1,2000}?\\\]|\$\$.{1,2000}?\$\$)"
    # An escape that no path or command would have: a price, a line's marker, a pair of stars.
    r"|(?P<escape>(?<![^\s(*])\\\$(?=\d)|^\\[-+*#>](?= )|(?:(?<=^\d)|(?<=^\d\d))\\\.(?= )"
    r"|(?<!\S)\\`[^`\n]{0,200}\\`"
    r"|(?<!\S)(?P<pair>(?:\\[*_]){1,2})\w[\w ]{0,200}(?P=pair)(?=[.,:;!?]?(?!\S)))"
    r"|(?P<backslash>\\[^\w\s*~`]?)"
    r"|(?P<index>(?<=[A-Za-z0-9_\]])\[(?=[^\[\]]{0,200}\]\((?!https?:|www\.|mailto:)))"
    # Their symbols must not pair with those of another word: __init__, _config.yml, *old*.txt.
    r"|(?P<name>(?<!\w)(?:__[a-z0-9_]{1,80}__|_[\w-]{1,80}\.[A-Za-z])|(?<!\*)\*[\w-]{1,80}\*\.\w)"
    r"|(?P<run>\*++|_++|~++)",
    re.DOTALL | re.MULTILINE,
)
# Chinese, Japanese, Korean and Thai put no space beside an emphasised word.
_UNSPACED = r"\u0e00-\u0eff\u2e80-\ud7af\uff00-\uffef"
_OPENS = re.compile(rf"(?:(?<![\w/\\.^)\]{{}}=])|(?<=[{_UNSPACED}])|(?<=\W_)|(?<=^_)|(?<=\*/))")
_CLOSES = re.compile(rf"[{_UNSPACED}]|_(?!\w)|/\*\*\w|(?![\w/\\^({{]|\.[\w*])")
_DEEPEST = 8


def literal_spans(text: str) -> Iterator[Span]:
    """Stretches whose symbols must be shown as they were typed."""
    marks = {place for pair in _pairs(text) for span in pair for place in range(*span)}
    for token in _TOKENS.finditer(text):
        if token["run"]:
            yield from ((at, at + 1) for at in range(*token.span()) if at not in marks)
        elif not (token["code"] or token["escape"]):
            yield token.span()


def without_emphasis(text: str, mark: str) -> str:
    """For a line of plain text. The mark is `**` or `*`."""
    spans = (span for pair in _pairs(text) for span in pair)
    dropped = {at for start, end in spans if text[start:end] == mark for at in range(start, end)}
    return "".join(each for at, each in enumerate(text) if at not in dropped)


def _pairs(text: str) -> Iterator[tuple[Span, Span]]:
    opened: list[Span] = []
    for token in _TOKENS.finditer(text):
        run, (start, end) = token["run"], token.span()
        if not run or len(run) > 3 or (run[0] == "~" and len(run) != 2):
            continue
        if _may_close(text, start, end):
            for depth in reversed(range(max(len(opened) - _DEEPEST, 0), len(opened))):
                first, last = opened[depth]
                sizes = last - first, end - start
                # Only a run of three is two marks, as in "**a *b***".
                fits = sizes[0] == sizes[1] or 3 in (sizes[0], len(run))
                if text[first] != run[0] or not fits:
                    continue
                size = min(sizes)
                yield (last - size, last), (start, start + size)
                opened[depth:] = [(first, last - size)] if sizes[0] > size else []
                if (start := start + size) == end:
                    break
        if start == token.start() and _may_open(text, start, end):
            opened.append((start, end))


def _may_open(text: str, start: int, end: int) -> bool:
    # "*.bak" and "*/tmp" are patterns, where "**.env**" is a name in bold.
    never = ")]},;" + ("./\\-=" if end - start == 1 else "")
    after = text[end : end + 1]
    if not after.strip() or after in never or text[start : end + 1] == "*_":
        return False
    return bool(_OPENS.match(text, start))


def _may_close(text: str, start: int, end: int) -> bool:
    before = text[start - 1 : start]
    if not before.strip() or before in "/\\^([{" or text[start - 1 : end] == "_*":
        return False
    return (before == ":" and end - start == 2) or bool(_CLOSES.match(text, end))
