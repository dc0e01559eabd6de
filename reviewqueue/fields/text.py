"""Text on its way through a browser, which rewrites line endings and cannot carry all of it."""

import json
import re
import unicodedata

from reviewqueue.jsontext import Json, pretty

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
    return sorted(character for character in set(text) if _is_invisible(character))


def spelled_out(text: str) -> str:
    """For labels and messages, where a character must neither hide nor reorder its neighbours."""
    return text.translate({ord(c): f"‹U+{ord(c):04X}›" for c in invisible_characters(text)})


def json_text(value: Json) -> str:
    """Indented JSON in which whatever cannot be seen is an escape."""
    text = pretty(value)
    return text.translate(
        {
            ord(c): "\\u007f" if c == "\x7f" else json.dumps(c)[1:-1]
            for c in invisible_characters(text)
        }
    )


def _is_invisible(character: str) -> bool:
    return character not in " \t\n\r" and unicodedata.category(character)[0] in "CZ"
