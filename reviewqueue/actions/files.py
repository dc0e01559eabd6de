"""What the views of files share."""

import re

from reviewqueue.actions.model import Role

PATH = Role("path", "Path", ("file_path", "path"))


def file_name(path: str) -> str:
    return path[max(path.rfind("/"), path.rfind("\\")) + 1 :] or path


def split_lines(text: str) -> list[str]:
    """Each with its line feed. `str.splitlines` also breaks at characters that an editor shows."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)
