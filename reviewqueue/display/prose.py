"""Markdown as HTML."""

from django.utils.safestring import SafeString

from reviewqueue.display.text import render_text


def render_markdown(text: str) -> SafeString:
    return render_text(text)
