"""Slack's blocks. All text is `plain_text`, in which nothing formats, links or mentions."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reviewqueue.display.characters import mark, replace_unseen, visible
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json
from reviewqueue.notifications.sanitize import sanitize

Block = dict[str, Any]

MOST_BLOCKS = 50
LONGEST_SECTION = 3000
LONGEST_FIELD = 2000
LONGEST_LABEL = 75
MOST_BUTTONS = 25
LONGEST_MESSAGE = 12_000  # As JSON. Slack documents no such limit, and refuses from about 13,000.

# Slack does not say whether plain text is spared its entities and its links, so neither is sent.
_MARKUP = re.compile(r"&(?=(?:amp|lt|gt);)|<(?=[@#!]|[A-Za-z][A-Za-z0-9+.-]{0,30}:)")
_ODD_SPACE = re.compile(r"[^\S \n]")


@dataclass(frozen=True)
class Message:
    lead: str  # Nothing of an agent's.
    blocks: Sequence[Block]

    @property
    def notification(self) -> str:
        """What a phone shows of it. Slack reads this text for markup."""
        return sanitize(self.lead)

    @property
    def fits(self) -> bool:
        small = len(self.blocks) <= MOST_BLOCKS and len(json.dumps(self.blocks)) <= LONGEST_MESSAGE
        return small and all(map(_fits, self.blocks))


def plain(text: str) -> Block:
    shown = _MARKUP.sub(lambda found: mark(found[0]), visible(text))
    return {"type": "plain_text", "text": shown if shown.strip() else '""', "emoji": False}


def section(text: str) -> Block:
    return {"type": "section", "text": plain(text), "expand": True}


def note(text: str) -> Block:
    return {"type": "context", "elements": [plain(text)]}


def shortened(text: str) -> str:
    """For words on which no answer rests. Marks can make them many times longer."""
    shown: str = plain(text[:LONGEST_FIELD])["text"]
    return shown if len(shown) <= 600 else f"{shown[:599]}…"


def button(label: str, action: str, **more: str) -> Block:
    return {"type": "button", "text": plain(label), "action_id": action, **more}


def actions(buttons: Sequence[Block]) -> list[Block]:
    return [{"type": "actions", "elements": list(buttons)}] if buttons else []


def named_value(name: str, value: Json) -> list[Block]:
    """The name has a block of its own, so that no value can pass for another argument."""
    if isinstance(value, str) and _reads_as_itself(value):
        return [note(name), section(value)]
    text = replace_unseen(jsontext.pretty(value), _escaped)
    for pattern in (_ODD_SPACE, _MARKUP):
        text = pattern.sub(lambda found: _escaped(found[0]), text)
    return [note(f"{name} (as JSON)" if isinstance(value, str) else name), section(text)]


def _reads_as_itself(text: str) -> bool:
    if not text or text != text.strip() or _ODD_SPACE.search(text) or plain(text)["text"] != text:
        return False
    try:
        json.loads(text)  # Such as "5", which would pass for the number.
    except (ValueError, RecursionError):
        return True
    return False


def _escaped(run: str) -> str:
    return "".join(f"\\u{ord(c):04x}" if c.isascii() else json.dumps(c)[1:-1] for c in run)


def _fits(block: Block) -> bool:
    if block["type"] == "actions":
        labels = [each["text"] for each in block["elements"]]
        return len(labels) <= MOST_BUTTONS and all(_within(each, LONGEST_LABEL) for each in labels)
    if block["type"] == "context":
        return all(_within(each, LONGEST_FIELD) for each in block["elements"])
    return "text" not in block or _within(block["text"], LONGEST_SECTION)


def _within(text: Block, limit: int) -> bool:
    """By the longest way in which Slack may count: escaped, and in UTF-16."""
    written = text["text"].replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return len(written.encode("utf-16-le")) <= 2 * limit
