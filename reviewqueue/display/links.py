"""Links that show where they go."""

import html
import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import quote

from reviewqueue.display.characters import visible
from reviewqueue.display.text import escaped

MAX_ADDRESS = 4096
REL = "noopener noreferrer nofollow"

# No user name, backslash or escape before the path: each makes one host read as another.
_WEB = re.compile(
    r"(?P<scheme>https?://|(?=www\.))(?P<host>[^\s/?#\\@:%]{1,253})"
    r"(?P<rest>(?::[0-9]{1,5})?(?:[/?#]\S*)?)",
    re.IGNORECASE | re.ASCII,
)
_MAIL = re.compile(r"(?P<scheme>mailto:[\w.+-]+@)(?P<host>[\w.-]{1,253})(?P<rest>)", re.ASCII)


@dataclass(frozen=True)
class Link:
    href: str
    host: str
    address: str
    """HTML: the address as written, with the real host picked out."""

    def around(self, label: str) -> str:
        return (
            f'<a href="{html.escape(self.href)}" title="Opens {self.host}" target="_blank"'
            f' rel="{REL}">{label}</a>'
        )


def read_link(address: str) -> Link | None:
    """None for whatever is not plainly a web or mail address. That stays text."""
    if len(address) > MAX_ADDRESS:
        return None
    found = _WEB.fullmatch(address) or _MAIL.fullmatch(address)
    if not found or visible(address) != address or "⟨" in address:
        return None
    scheme, written, rest = found.groups()
    if not (host := _real_host(written)):
        return None
    shown = f"{escaped(scheme)}<b>{escaped(written)}</b>{escaped(rest)}"
    if host != written.lower():
        shown = f'<span class="real-host">opens {host}</span> {shown}'
    # Built from the host that is shown, so a browser cannot read it any other way.
    href = (scheme or "https://") + host + quote(rest, safe="%/:?#[]@!$&'()*+,;=")
    return Link(href, host, f'<bdi class="address" dir="ltr">{shown}</bdi>')


def _real_host(written: str) -> str | None:
    try:
        host = written.encode("idna").decode().lower()
        if re.fullmatch(r"[0-9]+|0x[0-9a-f]*", host.rstrip(".").rpartition(".")[2]):
            ipaddress.IPv4Address(host)  # Browsers also read 0x7f.1 and 2130706433 as addresses.
    except ValueError:
        return None
    return host if re.fullmatch(r"[a-z0-9_.-]+", host) else None
