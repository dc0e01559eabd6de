"""Why a message was not sent, in words that are safe to show and to keep."""

import re
from urllib.parse import quote, quote_plus, unquote

from reviewqueue.lib.jsontext import storable

_SEPARATORS = re.compile(r"[?&;][\w+:-]+=|[\s/:@?&;,#]")


class NotSent(Exception):
    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


def without_url(url: str, text: str) -> str:
    """Any part of a URL can be its token, even the host, and libraries quote it in pieces."""
    rest = url.partition("://")[2]
    pieces = {*_SEPARATORS.split(rest), *_SEPARATORS.split(unquote(rest))}
    plain = {unquote(piece) for piece in pieces}
    spellings = pieces | plain | {*map(quote, plain), *map(quote_plus, plain)}
    # A short piece is hidden only as a whole word, or parts of ordinary words would be too.
    patterns = [
        re.escape(secret) if len(secret) > 6 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        for secret in sorted(filter(None, spellings), key=len, reverse=True)
    ]
    if patterns:
        text = re.sub("|".join(patterns), "[hidden]", text, flags=re.IGNORECASE)
    return storable(" ".join(text.split()), 500)
