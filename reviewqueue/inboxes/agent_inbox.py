"""Reads what Agent Inbox keeps in a browser's localStorage, however it was copied out."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from reviewqueue.display.characters import replace_unseen
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid
from reviewqueue.lib.jsontext import BadJson, Json, JsonObject

INBOXES_KEY = "inbox:agent_inboxes"
API_KEY_KEY = "inbox:langchain_api_key"
MOST_INBOXES = 500

_HOW = "In Agent Inbox's own tab, run copy(JSON.stringify(localStorage)) in the browser's console."
_QUOTES = "\"'`"
_PADDING = " \t\r\n\u00a0\u200b\ufeff\x1a"
# A browser's storage table is copied as a key, a tab and a value on each line.
_TABLE_ROW = re.compile(rf"^({INBOXES_KEY}|{API_KEY_KEY})[\t ]+([^\r\n]*)", re.MULTILINE)


@dataclass(frozen=True)
class SavedInbox:
    id: str  # What its links carry. The oldest versions saved none.
    name: str
    url: str
    graph: str


@dataclass(frozen=True)
class Saved:
    inboxes: tuple[SavedInbox, ...]
    api_key: str = field(default="", repr=False)


def read(copied: str | bytes) -> Saved:
    """No message quotes a value, since one of them is a key."""
    try:
        text = _decoded(copied)
        storage = _storage(dict(_TABLE_ROW.findall(text)) or _unwrapped(text))
        entries = _unwrapped(storage.get(INBOXES_KEY))
    except BadJson as error:
        raise Invalid(f"The saved inboxes cannot be read. {error} {_HOW}") from None
    if not entries or not isinstance(entries, list):
        raise Invalid(f"This holds no saved inboxes. {_HOW}")
    if len(entries) > MOST_INBOXES:
        raise Invalid(f"This holds more than {MOST_INBOXES} inboxes. Import them in parts.")
    key = storage.get(API_KEY_KEY)
    return Saved(
        tuple(_inbox(entry, number) for number, entry in enumerate(entries, 1)),
        key.strip(_PADDING + _QUOTES) if isinstance(key, str) else "",
    )


def _decoded(copied: str | bytes) -> str:
    if len(copied) > jsontext.MAX_BYTES:
        raise BadJson("This is larger than 8 MB.")
    try:
        text = copied if isinstance(copied, str) else copied.decode(json.detect_encoding(copied))
    except UnicodeDecodeError:
        raise BadJson("This is not UTF-8 or UTF-16 text. Save it again as UTF-8.") from None
    text = text.strip(_PADDING)
    fenced = re.fullmatch(r"```\w*+(.*)```", text, re.DOTALL)  # Pasted from a chat.
    return fenced[1] if fenced else text


def _unwrapped(value: Json) -> Json:
    """localStorage holds only strings, and each console adds a layer of its own quoting."""
    while isinstance(value, str) and (text := value.strip(_PADDING)):
        try:
            value = jsontext.parse(text)
        except BadJson:
            if len(text) < 2 or text[0] != text[-1] or text[0] not in _QUOTES:
                raise
            value = _inside_quotes(text[1:-1])
    return value


def _inside_quotes(text: str) -> Json:
    as_javascript = re.sub(r"\\([\\'`$])", r"\1", text)
    as_spreadsheet = text.replace('""', '"')
    for reading in (as_javascript, text):
        with suppress(BadJson):
            return jsontext.parse(reading)
    return jsontext.parse(as_spreadsheet)


def _storage(value: Json) -> JsonObject:
    if isinstance(value, dict):
        return {INBOXES_KEY: [value]} if "deploymentUrl" in value else value
    if isinstance(value, list):
        # As Object.entries(localStorage) gives it.
        pairs = [each for each in value if isinstance(each, list) and len(each) == 2]
        if pairs:
            return {str(key): held for key, held in pairs}
    return {INBOXES_KEY: value}


def _inbox(entry: Json, number: int) -> SavedInbox:
    if not isinstance(entry, dict):
        raise Invalid(f"Entry {number} is not one of Agent Inbox's saved inboxes. {_HOW}")

    def text(key: str) -> str:
        value = entry.get(key)
        if isinstance(value, bool | float | list | dict):
            raise Invalid(f"The {key} of entry {number} is not text. {_HOW}")
        return "" if value is None else str(value).strip(_PADDING)

    name = " ".join(text("name").split()) or text("graphId")
    return SavedInbox(
        id=jsontext.storable(text("id"), 300),
        name=replace_unseen(jsontext.storable(name, 100), lambda _: ""),
        url=text("deploymentUrl"),
        graph=text("graphId"),
    )
