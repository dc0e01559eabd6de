"""Points out characters in a host or an address that can pass for others."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

MAX_NOTES = 5
MAX_NAMED = 2
MAX_QUOTED = 80

# Masks are written with the last three.
_FOREIGN = re.compile(r"[^\x00-\x7f⟦·⟧]")
_WORD = re.compile(r"""[^ \t\r\n"'`<>()\[\]{},;|&=]+""")
_AUTHORITY = re.compile(r"://([^/?#]+)")


def addresses_in(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if "@" in word]


def hosts_in(command: str) -> list[str]:
    """And file names that are written like one, since only the program can tell them apart."""
    found = []
    for word in _WORD.findall(command):
        start = word.partition("/")[0]
        is_name = "." in start.strip(".") or "@" in start
        found += _AUTHORITY.findall(word) or ([start] if is_name else [])
    return found


def user_name_notes(command: str) -> list[str]:
    """For an address such as https://example.com@example.org, which starts like another host."""
    words = _WORD.findall(command)
    found = (each.rpartition("@") for word in words for each in _AUTHORITY.findall(word))
    hosts = dict.fromkeys(host for user, _, host in found if "." in user and host)
    return [
        f"What comes before the @ is a user name. The host is {_quoted(host)}."
        for host in islice(hosts, MAX_NOTES)
    ]


def is_plain(text: str) -> bool:
    return not _FOREIGN.search(text)


def look_alike_notes(names: Iterable[str]) -> list[str]:
    suspects = [name for name in dict.fromkeys(names) if not is_plain(name)]
    notes = [_note(name) for name in suspects[:MAX_NOTES]]
    if more := len(suspects) - len(notes):
        notes.append(f"There are characters outside ASCII in {more:,} more.")
    return notes


def _note(name: str) -> str:
    found = _FOREIGN.finditer(name)
    named = "; ".join(
        f"character {each.start() + 1:,} is U+{ord(each[0]):04X}, "
        + unicodedata.name(each[0], "unnamed").capitalize()
        for each in islice(found, MAX_NAMED)
    )
    if more := sum(1 for _ in found):
        named += f"; and {more:,} more"
    return f"“{_quoted(name)}” is not plain ASCII: {named}."


def _quoted(name: str) -> str:
    return name if len(name) <= MAX_QUOTED else name[:MAX_QUOTED] + "…"
