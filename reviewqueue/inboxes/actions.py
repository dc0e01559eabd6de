"""Adds, changes, checks and removes inboxes, for pages, API and CLI alike."""

import copy
import re
import secrets
import uuid
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from reviewqueue import audit, sources
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration, lock_free_rows, lock_rows
from reviewqueue.core.secrets import (
    Credentials,
    Undecryptable,
    clean_api_key,
    clean_headers,
    renewed,
    seal,
    secrets_of,
    target_of,
    unseal,
)
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import announce_work, release_connection
from reviewqueue.display import visible
from reviewqueue.inboxes import callbacks, handover, image_hosts, members, oauth
from reviewqueue.inboxes.callbacks import CallbackSettings
from reviewqueue.inboxes.handover import Handover
from reviewqueue.inboxes.oauth import OAuthSettings
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.models import Delivery, Inbox, Sync
from reviewqueue.models.inboxes import HIGHEST_LIMIT, LONGEST_UNDO_SECONDS
from reviewqueue.notifications import channels
from reviewqueue.policies import updating
from reviewqueue.push.store import store_of
from reviewqueue.sources import addresses
from reviewqueue.sources.kinds import DEFAULT_KIND
from reviewqueue.sync import blocked

_OPTIONS = (
    "paused",
    "send_strings",
    "reviewers_may_end",
    "undo_seconds",
    "allow_messages",
    "decide_in_slack",
)
LIMITS = ("pushes_per_hour", "max_open_items")
_RECORDED = ("slug", "name", "url", "graph", "image_hosts", *_OPTIONS)
_RETRIED_AT_ONCE = 1000
_RESERVED_SLUGS = ("all", "import", "new")


@dataclass(frozen=True)
class Settings:
    """None leaves a setting as it is."""

    name: str | None = None
    url: str | None = None
    graph: str | None = None
    api_key: str | None = field(default=None, repr=False)
    headers: Sequence[tuple[str, str]] | None = field(default=None, repr=False)
    paused: bool | None = None
    send_strings: bool | None = None
    reviewers_may_end: bool | None = None
    decide_in_slack: bool | None = None
    undo_seconds: int | None = None
    allow_messages: bool | None = None
    image_hosts: Sequence[str] | None = None
    pushes_per_hour: int | None = None
    max_open_items: int | None = None
    callback: CallbackSettings = field(default_factory=CallbackSettings, repr=False)
    oauth: OAuthSettings = field(default_factory=OAuthSettings)


@write_transaction()
def add(actor: Actor, slug: str, given: Settings, kind: str = DEFAULT_KIND) -> Inbox:
    inbox = create(actor, slug, given, kind)
    handover.reassign(actor, [inbox.deployment])
    return inbox


def create(actor: Actor, slug: str, given: Settings, kind: str = DEFAULT_KIND) -> Inbox:
    """The first half of `add`, for a caller that adds several and then reassigns their threads."""
    require_admin(actor)
    lock_configuration()
    inbox = checked_new(slug, given, kind)
    _make_secrets(inbox)
    inbox.save()
    Sync.objects.create(inbox=inbox)
    audit.record("inbox.added", actor, inbox=inbox, source=str(kind), **_facts(inbox))
    announce_work()
    return inbox


def change(actor: Actor, inbox: Inbox, given: Settings, later: Handover | None = None) -> Inbox:
    """A caller that changes several inboxes gives `later`, and carries it out after the last."""
    require_admin(actor)
    with write_transaction():
        before = _locked(inbox)
        inbox = checked_change(before, given)
        _make_secrets(inbox)
        inbox.save()
        old, new = _facts(before), _facts(inbox)
        changes: dict[str, Any] = {
            name: {"from": old.get(name), "to": new.get(name)}
            for name in new | old
            if old.get(name) != new.get(name)
        }
        if inbox.sealed_credentials != before.sealed_credentials:
            changes["credentials"] = "replaced" if inbox.sealed_credentials else "removed"
        if changes.keys() & {"url", "graph", "credentials", "paused"}:
            _reset_sync(inbox)
        if changes.keys() & {"url", "graph"}:
            _hand_over(actor, later, inbox, before.deployment)
        if inbox.source_kind.takes_pushes and changes.keys() & {"callback", "credentials"}:
            transaction.on_commit(lambda: _retry_now(inbox))
        if changes:
            audit.record("inbox.changed", actor, inbox=inbox, slug=inbox.slug, **changes)
        if "send_strings" in changes:
            updating.follow_rules(actor, inbox)
    return inbox


def remove(actor: Actor, inbox: Inbox, later: Handover | None = None) -> None:
    require_admin(actor)
    with write_transaction():
        inbox = _locked(inbox)
        revoked = members.revoke_agents_tokens(inbox.memberships.all())
        inbox.removed_at = timezone.now()
        inbox.sealed_credentials = inbox.sealed_hook_secret = inbox.sealed_signing_secrets = ""
        inbox.callback_url = inbox.callback_body = inbox.callback_end_body = ""
        inbox.save()
        Sync.objects.filter(inbox=inbox).delete()
        channels.close_all(inbox)
        _hand_over(actor, later, inbox)
        facts: dict[str, Any] = {"slug": inbox.slug, **revoked}
        audit.record("inbox.removed", actor, inbox=inbox, **facts)


def _hand_over(
    actor: Actor, later: Handover | None, inbox: Inbox, old_deployment: str = ""
) -> None:
    threads = later or Handover()
    threads.note(inbox, old_deployment)
    if later is None:
        threads.carry_out(actor)


@write_transaction()
def rotate_secret(actor: Actor, inbox: Inbox, chosen: str = "") -> str:
    require_admin(actor)
    inbox = _locked(inbox)
    if not inbox.callback_url:
        raise Conflict(f"The inbox “{inbox.slug}” has no callback, and so no signing secret.")
    inbox.sealed_signing_secrets = renewed(inbox, chosen)
    inbox.save(update_fields=["sealed_signing_secrets"])
    audit.record("inbox.secret_rotated", actor, inbox=inbox, slug=inbox.slug)
    return secrets_of(inbox)[0]


def check(actor: Actor, inbox: Inbox) -> list[str]:
    """The deployment's graphs. Raises a SourceError that names the cause."""
    require_admin(actor)
    release_connection()
    target = target_of(inbox)
    with closing(sources.connect(inbox.kind, target, store_of(inbox))) as source:
        return source.check()


def checked_new(slug: str, given: Settings, kind: str) -> Inbox:
    """A draft that is also checked against the other inboxes."""
    slug = slug.strip() or _free_slug(given.name or "")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", slug) or slug in _RESERVED_SLUGS:
        raise Invalid(
            "A slug is up to 50 lower-case letters, digits, - or _, "
            "but not “all”, “import” or “new”.",
            "slug",
        )
    if Inbox.objects.filter(slug=slug, removed_at=None).exists():
        raise Conflict(f"There is already an inbox with the slug “{slug}”.")
    return checked_change(Inbox(slug=slug, name=slug, kind=kind), given)


def checked_change(saved: Inbox, given: Settings) -> Inbox:
    inbox = draft(saved, given)
    _refuse_same_target(inbox)
    return inbox


def draft(saved: Inbox, given: Settings) -> Inbox:
    """The inbox as those settings would make it, checked and not saved."""
    inbox = copy.copy(saved)
    if given.name is not None:
        inbox.name = _line(given.name, "name", 100) or inbox.slug
    if given.graph is not None:
        inbox.graph = _line(given.graph, "graph", 200)
        if "-" in inbox.graph:
            with suppress(ValueError):
                inbox.graph = str(uuid.UUID(inbox.graph))
    if inbox.graph and not inbox.source_kind.has_threads:
        raise Invalid("Only an inbox on a LangGraph server has a graph.", "graph")
    if given.url is not None or not saved.url:
        inbox.url = _url(inbox, given.url or "")
    if inbox.source_kind.has_threads:
        inbox.deployment = addresses.deployment_of(inbox.url)
    elif not inbox.deployment:
        inbox.deployment = f"{inbox.kind}:{uuid.uuid4().hex}"
    callbacks.draft(inbox, given.callback)
    for option in _OPTIONS:
        if getattr(given, option) is not None:
            setattr(inbox, option, getattr(given, option))
    if inbox.allow_messages and not inbox.source_kind.has_threads:
        raise Invalid("Only an inbox on a LangGraph server can send messages.", "allow_messages")
    if given.image_hosts is not None:
        inbox.image_hosts = image_hosts.cleaned(given.image_hosts)
    if not 0 <= inbox.undo_seconds <= LONGEST_UNDO_SECONDS:
        raise Invalid(f"The time to undo is 0 to {LONGEST_UNDO_SECONDS} seconds.", "undo_seconds")
    for name in LIMITS:
        _set_limit(inbox, name, getattr(given, name))
    inbox.sealed_credentials = _credentials(saved, inbox.address, given)
    return inbox


def _set_limit(inbox: Inbox, name: str, limit: int | None) -> None:
    if limit is None or limit == getattr(inbox, name):
        return
    if not inbox.source_kind.takes_pushes:
        raise Invalid("Only an inbox that agents push to can limit them.", name)
    if not 1 <= limit <= HIGHEST_LIMIT:
        raise Invalid(f"An agent's limit is a whole number from 1 to {HIGHEST_LIMIT:,}.", name)
    setattr(inbox, name, limit)


def _url(inbox: Inbox, typed: str) -> str:
    if not inbox.source_kind.has_url:
        if typed.strip():
            raise Invalid("A push inbox has no URL. To call the agent, give a callback URL.", "url")
        return ""
    clean = addresses.clean_url if inbox.source_kind.has_threads else addresses.clean_endpoint
    try:
        return _line(clean(typed), "url", 500)
    except addresses.BadAddress as error:
        raise Invalid(str(error), "url") from None


def _credentials(saved: Inbox, url: str, given: Settings) -> str:
    if not url:
        if given.api_key or given.headers:
            raise Invalid(
                "Headers are sent only with callbacks. Give a callback URL too.", "callback_url"
            )
        if given.oauth.has_values:
            raise Invalid(
                "OAuth is used only for callbacks. Give a callback URL too.", "callback_url"
            )
        return ""
    moved = bool(saved.address) and addresses.origin_of(saved.address) != addresses.origin_of(url)
    if (given.api_key, given.headers, given.oauth) == (None, None, OAuthSettings()) and not moved:
        return saved.sealed_credentials
    try:
        old = Credentials.of(saved)
    except Undecryptable:
        old = Credentials()
    again = "The host has changed, and secrets go only to the host they were entered for."
    if moved and old.api_key and given.api_key is None:
        raise Invalid(f"{again} Enter the API key again, or remove it.", "api_key")
    if moved and old.headers and given.headers is None:
        raise Invalid(f"{again} Enter the headers again, or remove them.", "headers")
    new = Credentials(
        old.api_key if given.api_key is None else clean_api_key(given.api_key),
        old.headers if given.headers is None else clean_headers(given.headers),
        oauth.draft(old.oauth, given.oauth, moved=moved),
    )
    if new.oauth and any(name.lower() == "authorization" for name, _ in new.headers):
        raise Invalid("OAuth sets the Authorization header. Remove one of the two.", "headers")
    return new.sealed() if new != old or old == Credentials() else saved.sealed_credentials


def _facts(inbox: Inbox) -> dict[str, Any]:
    facts = {name: getattr(inbox, name) for name in _RECORDED}
    if inbox.source_kind.takes_pushes:
        facts |= {name: getattr(inbox, name) for name in LIMITS}
    if client := oauth.shown(inbox):
        facts["oauth"] = client
    return facts | (callbacks.facts(inbox) if inbox.source_kind.has_callback else {})


def _make_secrets(inbox: Inbox) -> None:
    if inbox.source_kind.has_threads:
        inbox.sealed_hook_secret = _hook_secret(inbox)
    if not inbox.callback_url:
        inbox.sealed_signing_secrets = ""
    elif not inbox.sealed_signing_secrets:
        inbox.sealed_signing_secrets = renewed(inbox)


def _retry_now(inbox: Inbox) -> None:
    """After an admin has fixed the callback, waiting answers skip their back-off."""
    put_off = Delivery.objects.filter(state=Delivery.State.WAITING, attempts__gt=0)
    ids = list(put_off.filter(item__inbox=inbox).values_list("pk", flat=True))
    for start in range(0, len(ids), _RETRIED_AT_ONCE):
        with write_transaction():
            batch = put_off.filter(pk__in=ids[start : start + _RETRIED_AT_ONCE])
            lock_free_rows(batch).update(due_at=timezone.now())  # The others are being tried.


def _hook_secret(inbox: Inbox) -> str:
    """A new one for a new inbox, and after the encryption key was lost."""
    try:
        unseal(inbox.sealed_hook_secret)
    except Undecryptable:
        return seal(secrets.token_urlsafe(24))
    return inbox.sealed_hook_secret


def _locked(inbox: Inbox) -> Inbox:
    lock_configuration()
    lock_rows(Inbox.objects.filter(pk=inbox.pk))
    lock_rows(Sync.objects.filter(inbox=inbox))
    current = Inbox.objects.filter(pk=inbox.pk, removed_at=None).first()
    if current is None:
        raise NotFound(f"The inbox “{inbox.slug}” has been removed.")
    return current


def _refuse_same_target(inbox: Inbox) -> None:
    same = Inbox.objects.filter(deployment=inbox.deployment, graph=inbox.graph, removed_at=None)
    if other := same.exclude(pk=inbox.pk or 0).first():
        raise Conflict(
            f"The inbox “{other.name}” already covers this deployment and graph. "
            "Use that one, or name another graph or assistant."
        )


def _reset_sync(inbox: Inbox) -> None:
    # Dropping the lease stops a pass that is still using the old settings.
    Sync.objects.filter(inbox=inbox).delete()
    Sync.objects.create(inbox=inbox, blocked=blocked.digest(inbox.pk))
    # Afterwards, since whoever holds a thread that this goes on to lock may be writing a hint.
    transaction.on_commit(inbox.hints.all().delete)
    announce_work()


def _line(typed: str, name: str, longest: int) -> str:
    text = typed.strip()
    if len(text) > longest or visible(text) != text or re.search(r"[\t\n]", text):
        raise Invalid(f"The {name} must be one line of up to {longest} visible characters.", name)
    return text


def _free_slug(name: str) -> str:
    stem = slugify(name)[:44].strip("-_") or "inbox"
    taken = {*Inbox.objects.filter(removed_at=None).values_list("slug", flat=True)}
    taken.update(_RESERVED_SLUGS)
    candidates = (f"{stem}-{number}" if number > 1 else stem for number in range(1, len(taken) + 2))
    return next(slug for slug in candidates if slug not in taken)
