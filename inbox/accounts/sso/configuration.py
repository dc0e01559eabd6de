"""The REVIEW_INBOX_OIDC_ variables."""

from dataclasses import dataclass, field
from datetime import timedelta
from importlib.util import find_spec
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from inbox import environment

PREFIX = f"{environment.PREFIX}OIDC_"
ROLES = ("admin", "auditor", "reviewer")  # Someone who could have several gets the first.
MOST_HOURS = 720
NOT_INSTALLED = (
    "Single sign-on needs Authlib, which is not installed. Install Review Inbox with its sso "
    'extra: in a clone, run pip install ".[sso]". Then restart it.'
)


@dataclass(frozen=True)
class Configuration:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    scopes: tuple[str, ...]
    groups_claim: str
    role_groups: dict[str, frozenset[str]]
    synced_groups: frozenset[str]
    trust_time: timedelta

    def role_of(self, groups: frozenset[str]) -> str | None:
        return next((role for role in ROLES if groups & self.role_groups[role]), None)


def read() -> Configuration | None:
    """None when single sign-on is off."""
    hours = environment.text("OIDC_SESSION_HOURS", "12")
    if not (hours.isdecimal() and 1 <= int(hours) <= MOST_HOURS):
        raise ImproperlyConfigured(
            f"{PREFIX}SESSION_HOURS must be a whole number from 1 to {MOST_HOURS}."
        )
    given = Configuration(
        issuer=environment.text("OIDC_ISSUER").rstrip("/"),
        client_id=environment.text("OIDC_CLIENT_ID"),
        client_secret=environment.secret("OIDC_CLIENT_SECRET"),
        scopes=tuple(dict.fromkeys(["openid", *environment.words("OIDC_SCOPES", "profile email")])),
        groups_claim=environment.text("OIDC_GROUPS_CLAIM", "groups"),
        role_groups={role: _names(f"OIDC_{role.upper()}_GROUPS") for role in ROLES},
        synced_groups=_names("OIDC_SYNCED_GROUPS"),
        trust_time=timedelta(hours=int(hours)),
    )
    if not (given.issuer or given.client_id):
        return None
    if not is_safe_address(given.issuer) or "/.well-known/" in given.issuer:
        raise ImproperlyConfigured(
            f"{PREFIX}ISSUER must be the provider's issuer, like https://id.example.com/realms/main."
        )
    if not given.client_id:
        raise ImproperlyConfigured(f"Single sign-on also needs {PREFIX}CLIENT_ID.")
    if not any(given.role_groups.values()):
        raise ImproperlyConfigured(
            f"Nobody could use single sign-on. Set {PREFIX}REVIEWER_GROUPS, "
            f"{PREFIX}AUDITOR_GROUPS or {PREFIX}ADMIN_GROUPS."
        )
    return given


def is_installed() -> bool:
    return all(find_spec(name) for name in ("authlib", "requests"))


def is_safe_address(url: str) -> bool:
    """HTTPS, or HTTP that does not leave the machine."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    return local or (parts.scheme == "https" and bool(parts.hostname))


def _names(variable: str) -> frozenset[str]:
    """Split at commas alone, since a group's name can have spaces."""
    return frozenset(name.strip() for name in environment.text(variable).split(",")) - {""}
