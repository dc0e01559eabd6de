"""The stored set-up, under the file's keys. Export writes it, and apply compares two of them."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from inbox.accounts.models import User
from inbox.config import keys, shape
from reviewqueue.core.access import Role
from reviewqueue.core.secrets import Credentials, secrets_of, unseal
from reviewqueue.decisions.reasons import Reasons
from reviewqueue.inboxes import members, rules
from reviewqueue.inboxes.actions import LIMITS
from reviewqueue.items.badges import workflow_of
from reviewqueue.models import Channel, Group, Inbox, Membership
from reviewqueue.notifications import channels
from reviewqueue.policies.schedule import schedule_of
from reviewqueue.privacy import settings as privacy
from reviewqueue.sources.base import Unavailable

Table = dict[str, Any]


@dataclass(frozen=True)
class Secret:
    """The file names a variable in its place, made of these words."""

    words: tuple[str, ...]
    value: str = field(repr=False)


class JsonText(Table):
    """A definition that may hold a null, which TOML lacks."""


def document() -> Table:
    """Raises Invalid if a secret cannot be decrypted, since it could not then be kept."""
    users = User.objects.select_related("identity")
    return {
        "version": shape.VERSION,
        "users": _sorted({each.username: _user(each) for each in users}),
        "groups": _sorted({each.name: _group(each) for each in Group.objects.all()}),
        "inboxes": _sorted({each.slug: _readable(each) for each in live_inboxes()}),
    }


def live_inboxes() -> list[Inbox]:
    return list(Inbox.objects.filter(removed_at=None))


def is_synced(group_name: str) -> bool:
    synced = settings.OIDC.synced_groups if settings.OIDC else ()
    return group_name.casefold() in {name.casefold() for name in synced}


def member_names(inbox: Inbox, role: Membership.Role) -> list[str]:
    return _reviewing(User.objects.filter(memberships__inbox=inbox, memberships__role=role))


def group_members(group: Group) -> list[str]:
    return _reviewing(group.members.all())


def _reviewing(users: Any) -> list[str]:
    """Someone who has become an auditor stays a member, to no effect, and cannot be added."""
    return sorted(users.exclude(role=Role.AUDITOR).values_list("username", flat=True))


def _user(user: User) -> Table:
    identity = getattr(user, "identity", None)
    return {
        "role": user.role,
        "email": user.email or None,
        # Never true, so that an old file lets nobody back in.
        "active": None if user.is_active else False,
        "sso": identity and {"issuer": identity.issuer, "subject": identity.subject},
    }


def _group(group: Group) -> Table:
    return {"members": None if is_synced(group.name) else group_members(group)}


def _readable(inbox: Inbox) -> Table:
    try:
        return _inbox(inbox)
    except Unavailable:
        raise keys.refusal(
            ("inboxes", inbox.slug),
            "Its secrets cannot be decrypted. Give this command the server's "
            "REVIEW_INBOX_ENCRYPTION_KEY, or enter them again on its pages.",
        ) from None


def _inbox(inbox: Inbox) -> Table:
    kind, hours = inbox.source_kind, schedule_of(inbox.pk)
    workflow = workflow_of(inbox.pk).to_json()
    options = {name: getattr(inbox, name) for name in shape.Options.model_fields}
    return {
        "kind": inbox.kind,
        **options,
        "url": inbox.url or None,
        "graph": inbox.graph if kind.has_threads else None,
        "image_hosts": inbox.image_hosts.split(),
        **({} if kind.takes_pushes else dict.fromkeys(LIMITS)),
        "members": member_names(inbox, members.REVIEWER),
        "agents": member_names(inbox, members.AGENT) if kind.takes_pushes else None,
        "rules": _texts(rules.export(inbox)),
        **_credentials(inbox),
        "callback": _callback(inbox),
        "policies": [json.loads(each.definition) for each in inbox.policies.all()] or None,
        "working_hours": hours and hours.to_json(),
        "workflow": _used({**workflow, "stages": _texts(workflow["stages"])}),
        "views": _used({each.action: _view(each.to_json()) for each in inbox.action_settings}),
        "personal_data": _plain(asdict(privacy.of(inbox))),
        "reasons": _used(_plain(asdict(Reasons.of(inbox)))),
        "channels": _sorted({each.name: _channel(inbox, each) for each in channels.of(inbox)}),
    }


def _credentials(inbox: Inbox) -> Table:
    stored, slug = Credentials.of(inbox), inbox.slug
    headers = {name: Secret((slug, "header", name), value) for name, value in stored.headers}
    return {
        "api_key_env": Secret((slug, "api key"), stored.api_key) if stored.api_key else None,
        "headers_env": _sorted(headers),
        "oauth": stored.oauth
        and {
            "token_url": stored.oauth.token_url,
            "client_id": stored.oauth.client_id,
            "client_secret_env": Secret((slug, "client secret"), stored.oauth.client_secret),
            "scope": stored.oauth.scope,
        },
    }


def _callback(inbox: Inbox) -> Table | None:
    slug, url, marked = inbox.slug, inbox.callback_url, inbox.callback_deduplicates
    if not (url or inbox.callback_body or inbox.callback_end_body or marked is not None):
        return None
    has_query = bool(urlsplit(url).query)  # It is where a receiver takes its token.
    signing = Secret((slug, "signing secret"), secrets_of(inbox)[0]) if url else None
    return {
        "url": None if has_query else url,
        "url_env": Secret((slug, "callback url"), url) if has_query else None,
        "signing_secret_env": signing,
        "body": inbox.callback_body,
        "end_body": inbox.callback_end_body,
        "deduplicates": "by_body" if marked is None else marked,
    }


def _view(setting: Table) -> Table:
    return {name: value for name, value in setting.items() if value and name != "action"}


def _channel(inbox: Inbox, channel: Channel) -> Table:
    def secret(words: str, sealed: str) -> Secret | None:
        named = (inbox.slug, "channel", channel.name, words)
        return Secret(named, unseal(sealed)) if sealed else None

    return {
        "kind": channel.kind,
        "url_env": secret("url", channel.sealed_url),
        "signing_secret_env": secret("signing secret", channel.sealed_secret),
        "occasions": channel.occasions.split(),
        "only_for": channels.only_for_text(channel),
    }


def _texts(definitions: Any) -> list[JsonText] | None:
    return [JsonText(each) for each in definitions] or None


def _plain(table: Table) -> Table:
    return {name: list(it) if isinstance(it, tuple) else it for name, it in table.items()}


def _used(table: Table) -> Table | None:
    return table if any(table.values()) else None


def _sorted(table: Table) -> Table | None:
    """Not by the database, whose order depends on its locale."""
    return {name: table[name] for name in sorted(table)} or None
