"""A value as its JSON text."""

import html
import json
import re
from functools import lru_cache

from django.utils.safestring import SafeString

from reviewqueue.display.characters import replace_unseen
from reviewqueue.display.text import note
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json

# Indenting multiplies the size by the depth.
MAX_INDENTED = 1_000_000
PAST_LIMITS = SafeString(
    note("This value cannot be shown: it is nested too deeply, or a number has too many digits.")
)

_ODD_SPACE = re.compile(r"[^\S \n]")


def render_exact(value: Json) -> SafeString:
    """JSON text that reads back as the same value, with unseen characters as \\u escapes."""
    try:
        text = json.dumps(value, ensure_ascii=False)
        if len(text) < MAX_INDENTED and len(text) * jsontext.depth(value) < MAX_INDENTED:
            text = jsontext.pretty(value)
    except (RecursionError, ValueError):
        return PAST_LIMITS
    return SafeString(json_block(text))


def json_block(text: str) -> str:
    text = _ODD_SPACE.sub(lambda found: _escape(found[0]), replace_unseen(text, _escape_run))
    return f'<pre class="exact-value" dir="ltr"><code>{html.escape(text, quote=False)}</code></pre>'


@lru_cache(maxsize=1024)
def _escape(character: str) -> str:
    return json.dumps(character)[1:-1]


def _escape_run(run: str) -> str:
    return _escape(run[0]) * len(run)
