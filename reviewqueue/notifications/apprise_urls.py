"""Which apprise URLs are allowed. It needs no apprise, which is slow to import."""

import re
from urllib.parse import unquote

from reviewqueue.lib.errors import Invalid

LONGEST = 4000
# A desktop, a log, a lamp or a print spooler; and web push, which keeps its subscribers in files.
LOCAL_SCHEMES = frozenset(
    {"blink1", "cups", "cupss", "dbus", "gio", "glib", "gnome", "kde", "macosx", "qt", "syslog",
     "vapid", "windows", "file"}
)  # fmt: skip
_FILE_OPTION = re.compile(r"[?&;][\s+]*(template|keyfile|subfile|pgp\w*)[\s+]*=")


def clean(typed: str) -> str:
    """No message quotes the URL."""
    url = typed.strip()
    shaped = re.fullmatch(r"([A-Za-z0-9]{1,32})://\S*", url)
    if not shaped or not url.isprintable() or len(url) > LONGEST:
        raise Invalid(
            "Enter one apprise URL, such as mailtos://user:password@example.com. "
            "Write a space in it as %20.",
            "url",
        )
    if (scheme := shaped[1].lower()) in LOCAL_SCHEMES:
        raise Invalid(
            f"{scheme}:// acts on the machine that runs Review Inbox, so it is refused. "
            "Use a mail or chat service.",
            "url",
        )
    if _FILE_OPTION.search(unquote(url).lower()):
        raise Invalid(
            "The template, keyfile, subfile and pgp options use files on the machine that runs "
            "Review Inbox, so they are refused. Leave them out.",
            "url",
        )
    return url
