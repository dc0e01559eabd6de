"""Text on its way through a browser, which rewrites line endings and cannot carry all of it."""

import json
import re

from reviewqueue.display.characters import replace_unseen
from reviewqueue.lib.jsontext import Json, depth, pretty

# Characters. More could push the post, and so every button of the page, past the request limit.
MAX_EDITABLE = 500_000

_LINE_END = re.compile(r"\r\n|\r|\n")
_LOST_IN_A_PAGE = re.compile("[\0\ud800-\udfff]")


class Unreadable(ValueError):
    """What was typed is no value. The message is shown beside the field."""


def plain_newlines(text: str) -> str:
    return _LINE_END.sub("\n", text)


def with_line_endings_of(original: str, edited: str) -> str:
    """Lines above and below the edit keep their own endings. The rest take the commonest."""
    old = _LINE_END.findall(original)
    usual = max(("\n", "\r\n", "\r"), key=old.count)
    old_lines, lines = _LINE_END.split(original), edited.split("\n")
    endings = [usual] * (len(lines) - 1)
    shared = min(len(old), len(endings))
    for place in range(shared):
        endings[place] = old[place]
        if lines[place] != old_lines[place]:
            break
    for place in range(1, shared + 1):
        if lines[-place] != old_lines[-place]:
            break
        endings[-place] = old[-place]
    mixed = "".join(line + end for line, end in zip(lines, [*endings, ""], strict=True))
    # A CR that came to stand before an LF would swallow a line.
    return mixed if plain_newlines(mixed) == edited else usual.join(lines)


def survives_a_page(text: str) -> bool:
    return not _LOST_IN_A_PAGE.search(text)


def invisible_characters(text: str) -> list[str]:
    found: set[str] = set()

    def collect(run: str) -> str:
        found.add(run[0])
        return ""

    replace_unseen(text, collect)
    return sorted(found)


def json_text(value: Json) -> str:
    """Indented JSON in which whatever cannot be seen is an escape."""
    text = json.dumps(value, ensure_ascii=False)
    if len(text) * depth(value) < MAX_EDITABLE:  # Indenting multiplies the size by the depth.
        text = pretty(value)
    return replace_unseen(text, lambda run: json.dumps(run)[1:-1])
