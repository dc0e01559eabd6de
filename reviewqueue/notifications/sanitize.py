"""An agent's words, in a form that no mail or chat service reads as anything but words.

Escaping cannot do this. Each service has its own syntax, several have no escape for a mention, and
apprise turns some escaped mentions back into live ones. So each character that could start
something is swapped for one that looks like it.
"""

import re

from reviewqueue.display import visible

_LOOKALIKES = {
    "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
    ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
    "@": "\N{SMALL COMMERCIAL AT}",  # Some services take the full-width one for a mention.
    "[": "\N{FULLWIDTH LEFT SQUARE BRACKET}",
    "]": "\N{FULLWIDTH RIGHT SQUARE BRACKET}",
    "{": "\N{FULLWIDTH LEFT CURLY BRACKET}",
    "}": "\N{FULLWIDTH RIGHT CURLY BRACKET}",
    "*": "\N{ASTERISK OPERATOR}",
    "~": "\N{TILDE OPERATOR}",
    "`": "\N{MODIFIER LETTER GRAVE ACCENT}",
    "|": "\N{DIVIDES}",
    "\\": "\N{SET MINUS}",
    "_": "\N{FULLWIDTH LOW LINE}",
    "&": "\N{FULLWIDTH AMPERSAND}",
    "#": "\N{FULLWIDTH NUMBER SIGN}",
    ":": "\N{RATIO}",
    ".": "\N{ONE DOT LEADER}",
}
_ACTIVE = re.compile(
    r"""
      [<>@\[\]{}*~`|\\]
    | (?<![^\W_])_ | _(?![^\W_])          # Inside a word, it emphasises nothing.
    | &(?=[\w#])                          # An entity.
    | \#(?=[^\W\d])                       # A channel or a tag.
    | :(?=\S)(?!(?<=\d:)\d\d(?!\w))       # An emoji or a link, but not a time.
    | \.(?=[^\W\d]{2}|\d+\.\d+\.\d)       # A host, which would be linked and fetched.
    """,
    re.VERBOSE,
)


def sanitize(text: str) -> str:
    """On one line. It must not start that line, where a dash or a number means something."""
    return _ACTIVE.sub(lambda found: _LOOKALIKES[found[0]], visible(" ".join(text.split())))
