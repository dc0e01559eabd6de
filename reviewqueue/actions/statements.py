"""What the views of commands and queries share."""

import re

_BREAKS = re.compile(r"\n\s*")
MOST_BLANK_LINES, MOST_BLANKS = 10, 400


def on_one_line(text: str) -> str:
    """A space in place of a line break would make two commands read as one."""
    return _BREAKS.sub(" ↵ ", text.strip("\n"))


def gap_notes(text: str) -> list[str]:
    """A gap can pass for the end, and push what follows it off the screen."""
    gaps = re.findall(rf"\s{{{MOST_BLANK_LINES},}}", text.rstrip())
    lines = max((gap.count("\n") - 1 for gap in gaps), default=0)
    blanks = max(map(len, gaps), default=0)
    if lines > MOST_BLANK_LINES:
        return [f"It goes on after {lines:,} blank lines."]
    return [f"It goes on after {blanks:,} blanks in a row."] if blanks > MOST_BLANKS else []
