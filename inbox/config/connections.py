"""Applies an inbox's own settings: where it connects, with what secrets, and its options."""

from dataclasses import dataclass

from inbox.config import keys, shape
from inbox.config.keys import Key
from inbox.config.run import Run
from reviewqueue.core import access
from reviewqueue.core.secrets import Credentials, secrets_of
from reviewqueue.inboxes import actions
from reviewqueue.inboxes.callbacks import CallbackSettings
from reviewqueue.inboxes.oauth import OAuthSettings
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Inbox
from reviewqueue.sources import addresses

RANDOM_SECRET = (
    "A random signing secret is made. To use one that the receiver knows, set {} and apply the "
    "file again."
)


@dataclass(frozen=True)
class Plan:
    """For one inbox. It is made before any changes, so that what would move can be counted."""

    before: Inbox  # Not saved, if it is new.
    given: actions.Settings
    draft: Inbox


def plan(run: Run, slug: str, wanted: shape.Inbox, saved: Inbox | None) -> Plan:
    key = ("inboxes", slug)
    if saved and "kind" in run.given(wanted) and wanted.kind != saved.kind:
        cause = f"It is {saved.kind}, and a kind cannot change. Give a new inbox another slug."
        raise keys.refusal((*key, "kind"), cause)
    before = saved or Inbox(slug=slug, name=slug, kind=wanted.kind)
    old = Credentials.of(before)
    options = {k: v for k, v in run.given(wanted).items() if k in shape.Options.model_fields}
    headers, reused = _headers(run, (*key, "headers_env"), wanted.headers_env, old)
    given = actions.Settings(
        **options,
        api_key=_api_key(run, (*key, "api_key_env"), wanted.api_key_env, old),
        headers=headers,
        oauth=_oauth(run, (*key, "oauth"), wanted.oauth, old),
        callback=_callback(run, (*key, "callback"), wanted.callback, before),
    )
    with keys.at(key):
        draft = actions.draft(before, given)
        if reused and addresses.origin_of(draft.address) != addresses.origin_of(before.address):
            raise Invalid(
                "The host has changed, and secrets go only to the host they were entered for. "
                f"Set a variable for the header {reused[0]}, or remove it.",
                "headers",
            )
    return Plan(before, given, draft)


def save(run: Run, planned: Plan, wanted: shape.Inbox) -> None:
    before = planned.before
    with keys.at(("inboxes", before.slug)):
        if before.pk:
            inbox = actions.change(run.actor, before, planned.given, run.threads)
        else:
            inbox = actions.create(run.actor, before.slug, planned.given, before.kind)
            run.threads.note(inbox)
    variable = wanted.callback.signing_secret_env
    with keys.at(key := ("inboxes", before.slug, "callback")):
        if secret := run.secret(variable):
            if not inbox.callback_url or secret != secrets_of(inbox)[0]:
                actions.rotate_secret(run.actor, inbox, secret)
        elif inbox.callback_url and not before.callback_url:
            warning = RANDOM_SECRET.format(variable or "a variable for it")
            run.warn((*key, "signing_secret_env"), warning)


def remove(run: Run, slug: str) -> None:
    with keys.at(("inboxes", slug)):
        actions.remove(run.actor, access.find_inbox(run.actor, slug), run.threads)


def unset(key: Key, variable: str) -> Invalid:
    return keys.refusal(
        key, f"{variable} is not set, and no secret is stored. Set it and try again."
    )


def _go_without(run: Run, key: Key, variable: str) -> None:
    run.warn(key, f"{variable} is not set and no secret is stored, so the inbox has none yet.")


def _api_key(run: Run, key: Key, variable: str | None, old: Credentials) -> str | None:
    if variable is None:
        return "" if old.api_key and run.removes(*map(str, key)) else None
    if not (secret := run.secret(variable)) and not old.api_key:
        _go_without(run, key, variable)
    return secret or None


def _headers(
    run: Run, key: Key, variables: dict[str, str], old: Credentials
) -> tuple[list[tuple[str, str]], list[str]]:
    """With the names of those whose stored values are kept."""
    stored = {name.lower(): (name, value) for name, value in old.headers}
    named = {name.lower() for name in variables}
    fresh, kept = [], []
    for name, variable in variables.items():
        if secret := run.secret(variable):
            fresh.append((name, secret))
        elif name.lower() in stored:
            kept.append((name, stored[name.lower()][1]))
        else:
            _go_without(run, (*key, name), variable)
    for name, value in old.headers:
        if name.lower() not in named and not run.removes(*map(str, key), name):
            kept.append((name, value))
    # Another order is no change.
    headers = list(old.headers) if sorted(fresh + kept) == sorted(old.headers) else fresh + kept
    return headers, [name for name, _ in kept]


def _oauth(run: Run, key: Key, wanted: shape.OAuth | None, old: Credentials) -> OAuthSettings:
    if wanted is None:
        return OAuthSettings(token_url="" if old.oauth and run.removes(*map(str, key)) else None)
    if not (secret := run.secret(wanted.client_secret_env)) and not old.oauth:
        raise unset((*key, "client_secret_env"), wanted.client_secret_env)
    scope = run.given(wanted).get("scope")
    return OAuthSettings(wanted.token_url, wanted.client_id, secret or None, scope)


def _callback(run: Run, key: Key, wanted: shape.Callback, before: Inbox) -> CallbackSettings:
    if not (before.source_kind.has_callback or wanted.model_fields_set):
        return CallbackSettings()
    given = run.given(wanted)
    url = given.get("url")
    if wanted.url_env:
        if wanted.url:
            raise keys.refusal(key, "Give url or url_env, not both.")
        if not (url := run.secret(wanted.url_env) or None) and not before.callback_url:
            raise unset((*key, "url_env"), wanted.url_env)
    others = {name: given.get(name) for name in ("body", "end_body", "deduplicates")}
    return CallbackSettings(url=url, **others)
