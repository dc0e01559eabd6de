"""Any JSON value, for a reader who has never seen JSON."""

import json
import re
from itertools import islice

from django.utils.safestring import SafeString

from reviewqueue.display.exact import PAST_LIMITS, json_block
from reviewqueue.display.images import DATA_URL, embedded_image
from reviewqueue.display.links import read_link
from reviewqueue.display.remote_images import slot_for_value
from reviewqueue.display.text import counted, escaped, fold, render_line, render_text, scrolling
from reviewqueue.lib.jsontext import Json, JsonObject

MAX_NODES = 3000
MAX_LEVELS = 8
FOLD_NODES = 40
MAX_COLUMNS = 8
SHORT_TEXT = 120

# Where LangChain, Anthropic, OpenAI and MCP content blocks keep bare base64.
_IMAGE_KEYS = {"base64", "data", "b64_json"}
_ADDRESS_KEYS = {"url", "uri", "src"}  # The key above one says what it is the address of.
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*+(?:e[-+]?\d++)?")
_READS_AS_ANOTHER_VALUE = re.compile(
    rf"{_NUMBER.pattern}|true|false|null|none|nan|-?infinity"
    r'|(?:["“]|\[\]|\{\}|null\W++no value).*',
    re.IGNORECASE | re.DOTALL,
)


def render_value(value: Json) -> SafeString:
    try:
        return SafeString(f'<div class="json-value">{Layout(MAX_NODES).value(value)}</div>')
    except (RecursionError, ValueError):
        return PAST_LIMITS


def render_key(key: str) -> str:
    return render_line(key if key and key == key.strip() else f'"{key}"')


class Layout:
    """Lays out a limited number of values. What is left over is folded JSON text."""

    def __init__(self, nodes: int) -> None:
        self.nodes_left = nodes

    def value(self, value: Json, level: int = 0, key: str = "") -> str:
        self.nodes_left -= 1
        if isinstance(value, str):
            return _text(value, key)
        if not value or not isinstance(value, dict | list):
            return _literal(value)
        if level >= MAX_LEVELS:
            return _as_json(value, "")
        if isinstance(value, dict):
            inside = self._fields(value, level, key)
        else:
            inside = self._list(value, level, key)
        if level and (size := _size(value, MAX_NODES)) > FOLD_NODES:
            amount = _amount(value, "")
            if size > len(value):
                amount += f", {size:,}{' or more' if size >= MAX_NODES else ''} values in all"
            return fold(amount, inside)
        return inside

    def _fields(self, fields: JsonObject, level: int, outer: str) -> str:
        rows = []
        for key, value in fields.items():
            if self.nodes_left <= 0:
                break
            nested = ' class="nested"' if value and isinstance(value, dict | list) else ""
            shown = self.value(value, level + 1, f"{outer} {key}" if key in _ADDRESS_KEYS else key)
            rows.append(f"<div{nested}><dt>{render_key(key)}</dt><dd>{shown}</dd></div>")
        rest = dict(islice(fields.items(), len(rows), None))
        return f'<dl class="json-fields">{"".join(rows)}</dl>{_as_json(rest, "more ")}'

    def _list(self, entries: list[Json], level: int, key: str) -> str:
        if records := _records(entries[:MAX_NODES]):
            return self._table(records, entries)
        rows = []
        for entry in entries:
            if self.nodes_left <= 0:
                break
            rows.append(f"<li><div>{self.value(entry, level + 1, key)}</div></li>")
        return (
            f'<ol class="json-list">{"".join(rows)}</ol>{_as_json(entries[len(rows) :], "more ")}'
        )

    def _table(self, records: list[JsonObject], entries: list[Json]) -> str:
        columns = list(records[0])
        head = "".join(f'<th scope="col">{render_key(key)}</th>' for key in columns)
        rows = []
        for record in records:
            if self.nodes_left <= 0:
                break
            cells = "".join(f"<td>{self.value(record[key], key=key)}</td>" for key in columns)
            rows.append(f"<tr>{cells}</tr>")
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
        return scrolling(table) + _as_json(entries[len(rows) :], "more ")


def _records(entries: list[Json]) -> list[JsonObject]:
    """The entries, if a table holds them with no cell missing, nested or long."""
    first = entries[0]
    if len(entries) < 2 or not isinstance(first, dict) or not 0 < len(first) <= MAX_COLUMNS:
        return []
    records = [
        entry
        for entry in entries
        if isinstance(entry, dict)
        and entry.keys() == first.keys()
        and all(map(_fits_a_cell, entry.values()))
    ]
    return records if len(records) == len(entries) else []


def _fits_a_cell(value: Json) -> bool:
    return (
        len(value) <= SHORT_TEXT if isinstance(value, str) else not isinstance(value, dict | list)
    )


def _literal(value: Json) -> str:
    meaning = {type(None): "no value", list: "empty list", dict: "no fields"}.get(type(value), "")
    return f'<span class="json-literal">{json.dumps(value)}</span>{_hint(meaning)}'


def _text(text: str, key: str) -> str:
    embedded = DATA_URL.fullmatch(text)
    encoded = embedded[1] if embedded else text if key in _IMAGE_KEYS else ""
    if image := embedded_image(encoded):
        return image
    if link := read_link(text):
        return slot_for_value(text, key) + link.around(link.address)
    if len(text) > SHORT_TEXT or "\n" in text:
        meaning = _blank_edges(text) or ("text" if _NUMBER.fullmatch(text) else "")
        return render_text(text) + _hint(meaning)
    if text and text == text.strip() and not _READS_AS_ANOTHER_VALUE.fullmatch(text):
        return render_text(text)
    meaning = _blank_edges(text) or ("text" if text else "empty text")
    quote = '<span class="json-quote">"</span>'
    return f'{quote}<bdi class="plain-line">{escaped(text)}</bdi>{quote}{_hint(meaning)}'


def _blank_edges(text: str) -> str:
    if text.isspace():
        return f"only {_blanks(text)}"
    start, end = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
    edges = {"starts": start, "ends": end}
    return ", ".join(f"{side} with {_blanks(edge)}" for side, edge in edges.items() if edge)


def _blanks(text: str) -> str:
    names = {" ": "space", "\n": "line break", "\t": "tab"}
    name = names.get(text[0]) if len(set(text)) == 1 else None
    return counted(len(text), name or "blank character")


def _hint(meaning: str) -> str:
    return meaning and f' <small class="json-hint">{meaning}</small>'


def _as_json(value: list[Json] | JsonObject, more: str) -> str:
    if not value:
        return ""
    text = json.dumps(value, ensure_ascii=False)
    amount = f"{_amount(value, more)}, as {counted(len(text), 'character')} of JSON"
    return fold(amount, json_block(text))


def _amount(value: list[Json] | JsonObject, more: str) -> str:
    return counted(len(value), more + ("field" if isinstance(value, dict) else "item"))


def _size(value: Json, limit: int) -> int:
    """How many values are inside, at any depth, counting no further than the limit."""
    found = [value]
    for each in found:
        if isinstance(each, dict | list):
            children = each.values() if isinstance(each, dict) else each
            found.extend(islice(children, limit + 1 - len(found)))
    return len(found) - 1
