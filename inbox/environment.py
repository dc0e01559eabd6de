"""Reads the REVIEW_INBOX_ variables, strictly: a wrong one stops the start and is named."""

import os
import secrets
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

PREFIX = "REVIEW_INBOX_"
SHORTEST_KEY = 32


def text(name: str, default: str = "") -> str:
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
        value = Path(path).read_text("utf-8-sig").strip()
    except (OSError, UnicodeError) as error:
        raise ImproperlyConfigured(f"{PREFIX}{name}_FILE cannot be read: {error}") from None
    if not value:
        raise ImproperlyConfigured(f"{PREFIX}{name}_FILE names an empty file: {path}")
    return value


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
            value, origin = file.read_text().strip(), str(file)
        except OSError as error:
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
    url = text("URL").rstrip("/")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and not parts.path
    except ValueError:
        usable = False
    if url and not usable:
        raise ImproperlyConfigured(
            f"{PREFIX}URL must be a scheme and a host with no path, like https://inbox.example.com."
        )
    return url


def database(url: str, folder: Path) -> dict[str, Any]:
    if not url:
        return _sqlite(str(folder / "inbox.sqlite3"))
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
    if url.startswith("sqlite"):
        return _sqlite(given["NAME"])
    options = {
        "pool": {"min_size": 1, "max_size": 16, "timeout": 5, "reconnect_timeout": 5},
        "connect_timeout": 5,
        # A frozen process must not keep its row locks, nor a locked table keep a page waiting.
        "options": "-c lock_timeout=5s -c idle_in_transaction_session_timeout=15s",
    }
    return given | {"CONN_HEALTH_CHECKS": True, "OPTIONS": options | given.get("OPTIONS", {})}


def _sqlite(path: str) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "OPTIONS": {
            # Without IMMEDIATE, racing writers fail at once instead of waiting their turn.
            "transaction_mode": "IMMEDIATE",
            "timeout": 5,
            # FULL: a delivery marked as sending must still be so after a power cut.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }
