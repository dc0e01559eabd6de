"""Images that a payload carries inside itself."""

import base64
import re

from reviewqueue.display.text import counted

DATA_URL = re.compile(r"data:image/(?:png|jpe?g|gif|webp);base64,([A-Za-z0-9+/]++={0,2})")

# SVG is left out: it is a document, not pixels.
_SIGNATURES = {
    "png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "jpeg": re.compile(rb"\xff\xd8\xff"),
    "gif": re.compile(rb"GIF8[79]a"),
    "webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}


def embedded_image(encoded: str) -> str | None:
    """HTML for base64 text whose own first bytes say that it is an image."""
    try:
        content = base64.b64decode(encoded, validate=True)
    except ValueError:
        return None
    for kind, signature in _SIGNATURES.items():
        if signature.match(content):
            size = len(content)
            amount = counted(size, "byte") if size < 1024 else f"{size / 1024:,.0f} KB"
            return (
                f'<span class="embedded-image"><img src="data:image/{kind};base64,{encoded}"'
                f' alt="Embedded image"><small>{kind.upper()} image, {amount}</small></span>'
            )
    return None
