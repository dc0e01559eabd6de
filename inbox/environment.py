"""Reads the REVIEW_INBOX_ variables, strictly: a wrong one stops the start and is named."""

import ipaddress
import os
import re
import secrets
import tempfile
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from inbox import textfiles
from inbox.postgresql import ConnectionWithTimeouts
from inbox.sqlite3 import features
from reviewqueue.lib.errors import Invalid

PREFIX = "REVIEW_INBOX_"
SHORTEST_KEY = 32

names_read: set[str] = set()


def text(name: str, default: str = "") -> str:
    names_read.add(name)
    return os.environ.get(PREFIX + name, "").strip() or default


def words(name: str, default: str = "") -> list[str]:
    return text(name, default).replace(",", " ").split()


def one_of(name: str, allowed: tuple[str, ...], default: str) -> str:
    value = text(name, default).lower()
    if value not in allowed:
        raise ImproperlyConfigured(f"{PREFIX}{name} must be one of: {', '.join(allowed)}.")
    return value


def secret(name: str) -> str:
    """The variable, or the contents of the file that its _FILE form names."""
    path = text(f"{name}_FILE")
    if not path:
        return text(name)
    if text(name):
        raise ImproperlyConfigured(f"Set {PREFIX}{name} or {PREFIX}{name}_FILE, not both.")
    try:
        value = textfiles.read_file(path).strip()
    except Invalid as error:
        raise ImproperlyConfigured(f"{PREFIX}{name}_FILE: {error}") from None
    if not value:
        raise ImproperlyConfigured(f"{PREFIX}{name}_FILE names an empty file: {path}")
    return value


def refuse_misspelt() -> None:
    """Only near misses, since Kubernetes sets names with this prefix for a service of our name."""
    given = {name.removeprefix(PREFIX) for name in os.environ if name.startswith(PREFIX)}
    for name in sorted(given - names_read):
        meant = get_close_matches(name, names_read, n=1, cutoff=0.8)
        if meant and not name.startswith("TEST_"):
            raise ImproperlyConfigured(
                f"There is no setting {PREFIX}{name}. Did you mean {PREFIX}{meant[0]}?"
            )


def default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "review-inbox"


def data_dir() -> Path:
    folder = Path(text("DATA_DIR") or default_data_dir()).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder cannot be made ({error}). Set {PREFIX}DATA_DIR to a writable folder."
        ) from None
    return folder


def key(name: str, file: Path) -> str:
    """A key from the environment, else one that is made once and kept in the data folder."""
    value, origin = secret(name), PREFIX + name
    if not value:
        try:
            if not file.exists():
                _create_once(file, secrets.token_urlsafe(48))
            value, origin = textfiles.read_file(str(file)).strip(), str(file)
        except (OSError, Invalid) as error:
            raise ImproperlyConfigured(
                f"The key file cannot be used ({error}). Set {PREFIX}{name} or {PREFIX}DATA_DIR."
            ) from None
    if len(value) < SHORTEST_KEY:
        raise ImproperlyConfigured(f"{origin} must hold at least {SHORTEST_KEY} characters.")
    return value


def _create_once(file: Path, contents: str) -> None:
    # Linking is atomic, so processes that start together agree on one whole key.
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:
        draft.write(contents + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, file)
        except FileExistsError:
            return


def public_url() -> str:
    url = text("URL").rstrip("/").lower()
    try:
        parts = urlsplit(url)
        bare = url == f"{parts.scheme}://{parts.netloc}" and "@" not in url
        usable = parts.scheme in ("http", "https") and bare and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if url and not usable:
        raise ImproperlyConfigured(
            f"{PREFIX}URL must be a scheme and a host with no path, like https://inbox.example.com."
        )
    # Browsers leave the usual port out of the origin that a form is checked against.
    return url.removesuffix(":443" if url.startswith("https:") else ":80")


def allowed_hosts(url: str) -> list[str]:
    hosts = words("ALLOWED_HOSTS")
    for host in hosts:
        if not re.fullmatch(r"\*|[A-Za-z0-9.-]+|\[[0-9A-Fa-f:.]+\]", host):
            raise ImproperlyConfigured(
                f"{PREFIX}ALLOWED_HOSTS takes host names with no scheme or port, like "
                f"inbox.example.com or .example.com, and not {host}."
            )
    if public := urlsplit(url).hostname:
        hosts.append(f"[{public}]" if ":" in public else public)
    return ["localhost", "127.0.0.1", "[::1]", *hosts]


def trusted_proxies() -> list[str]:
    proxies = words("TRUSTED_PROXIES", "127.0.0.1 ::1")
    for proxy in proxies if proxies != ["*"] else ():
        try:
            ipaddress.ip_network(proxy)
        except ValueError:
            raise ImproperlyConfigured(
                f"{PREFIX}TRUSTED_PROXIES takes addresses and networks, like 10.0.0.0/8, or a "
                f"lone *, and not {proxy}."
            ) from None
    return proxies


def database(url: str, folder: Path) -> dict[str, Any]:
    if not url:
        return sqlite(folder / "inbox.sqlite3")
    if not url.startswith(("postgres://", "postgresql://", "sqlite:///")):
        raise ImproperlyConfigured(
            f"{PREFIX}DATABASE_URL must start with postgresql:// or sqlite:///."
        )
    try:
        given: dict[str, Any] = environ.Env.db_url_config(url)
    except ValueError:
        raise ImproperlyConfigured(
            f"{PREFIX}DATABASE_URL cannot be read. Percent-encode any symbols in its password."
        ) from None
    if given.get("NAME", "") in ("", ":memory:"):
        raise ImproperlyConfigured(f"{PREFIX}DATABASE_URL must end with the database's name.")
    if url.startswith("sqlite"):
        # Not from the current folder, or each command could find a different database.
        return sqlite(folder / given["NAME"])
    pool = {"min_size": 1, "max_size": 16, "timeout": 5, "reconnect_timeout": 5}
    options = {"pool": pool | {"connection_class": ConnectionWithTimeouts}, "connect_timeout": 5}
    return given | {"CONN_HEALTH_CHECKS": True, "OPTIONS": options | given.get("OPTIONS", {})}


def sqlite(file: Path) -> dict[str, Any]:
    features.require()
    return {
        "ENGINE": "inbox.sqlite3",
        "NAME": str(file),
        "OPTIONS": {
            # Without IMMEDIATE, racing writers fail at once instead of waiting their turn.
            "transaction_mode": "IMMEDIATE",
            "timeout": 5,
            # FULL: a delivery marked as sending must still be so after a power cut.
            # secure_delete: what is erased must leave the file too.
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
            ),
        },
    }
