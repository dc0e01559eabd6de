"""Text as it reads once the escapes of JSON, Markdown, HTML and URLs are undone."""

import html
import re
from bisect import bisect_right
from itertools import accumulate
from urllib.parse import unquote

_ESCAPE = re.compile(
    r"(\\\\*+(?:u[0-9a-fA-F]{4}|[nrt!-/:-@\[-`{-~])?"
    r"|%[0-7][0-9a-fA-F]|%[CDcd][0-9a-fA-F]%[89ABab][0-9a-fA-F]"
    r"|%[Ee][0-9a-fA-F](?:%[89ABab][0-9a-fA-F]){2}"
    r"|&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]{2,12});)"
)


class Unescaped:
    def __init__(self, written: str) -> None:
        self._pieces = _ESCAPE.split(written)  # Plain text and escapes, in turn.
        self._plain = self._pieces.copy()
        escapes = self._pieces[1::2]
        meanings = {escape: _meaning(escape) for escape in set(escapes)}
        self._plain[1::2] = map(meanings.__getitem__, escapes)
        self.text = "".join(self._plain)
        self._starts: tuple[list[int], list[int]] | None = None

    def written_at(self, position: int) -> int:
        """Where a position in this text lies in the text as it was written."""
        if len(self._pieces) == 1:
            return position
        if self._starts is None:
            self._starts = (
                list(accumulate(map(len, self._plain), initial=0)),
                list(accumulate(map(len, self._pieces), initial=0)),
            )
        plain, written = self._starts
        piece = bisect_right(plain, position) - 1
        return written[piece] + position - plain[piece]


def _meaning(escape: str) -> str:
    """Always one character, so that no position falls inside an escape."""
    if escape[0] == "\\":
        rest = escape.lstrip("\\") or "\\"
        return chr(int(rest[1:], 16)) if len(rest) > 1 else "\n" if rest in "nrt" else rest
    character = unquote(escape) if escape[0] == "%" else html.unescape(escape)
    return character if len(character) == 1 else "\n"
