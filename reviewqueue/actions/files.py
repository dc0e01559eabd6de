"""What the views of files share."""

from reviewqueue.actions.model import Role
from reviewqueue.actions.word_order import in_order
from reviewqueue.display.text import escaped

PATH = Role("path", "Path", ("file_path", "path"))


def file_name(path: str) -> str:
    return path[max(path.rfind("/"), path.rfind("\\")) + 1 :] or path


def draw_path(path: str) -> str:
    name = file_name(path)
    shown = f"{escaped(path.removesuffix(name))}<wbr><b>{escaped(name)}</b>"
    if not path or path != path.strip():
        shown = f'"{shown}"'
    shown = shown.replace("\n", '<span class="unseen">↵</span>')
    return f'<bdi class="action-target" dir="ltr">{in_order(shown)}</bdi>'
