"""What each setting's version is made of, for its form and for its ETag.

Each function takes the parameters of an address, and gives nothing for what does not exist.
"""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from django.db.models import prefetch_related_objects

from reviewqueue.core.preconditions import Hidden, Values, version_of
from reviewqueue.decisions.reasons import Reasons
from reviewqueue.inboxes import oauth
from reviewqueue.items.badges import workflow_of
from reviewqueue.masking.detection import Masking
from reviewqueue.models import Absence, Group, Inbox, Item, Membership, Privacy
from reviewqueue.notifications import channels
from reviewqueue.policies.groups import member_names
from reviewqueue.policies.schedule import DAYS, schedule_of


def _of_inbox(read: Callable[Concatenate[Inbox, ...], Values]) -> Callable[..., Values]:
    @wraps(read)
    def by_slug(slug: str = "", **parameters: Any) -> Values:
        live = Inbox.objects.filter(removed_at=None)
        found = live.filter(slug=slug).first() if slug and slug.isprintable() else None
        return read(found, **parameters) if found else {}

    return by_slug


def _names(found: Inbox, role: str) -> list[str]:
    prefetch_related_objects([found], "memberships__user")
    return sorted(each.user.get_username() for each in found.memberships.all() if each.role == role)


def _connection(found: Inbox, **_: Any) -> Values:
    return {
        "Inbox": Hidden(found.pk),  # A removed inbox's slug can be used again.
        "Name": found.name,
        "URL": found.url,
        "Graph or assistant id": found.graph,
        "API key or headers": Hidden(found.sealed_credentials),
        "OAuth": oauth.shown(found),
        "Callback URL": found.callback_url,
        "Body for an answer": found.callback_body,
        "Body for an ended thread": found.callback_end_body,
        "The receiver ignores repeats": found.callback_deduplicates,
        "Members": _names(found, Membership.Role.REVIEWER),
        "Seconds to undo": found.undo_seconds,
        "Reviewers may end threads": found.reviewers_may_end,
        "Allow deciding in Slack": found.decide_in_slack,
        "Send arguments as strings": found.send_strings,
        "Reviewers may send messages": found.allow_messages,
        "New items an hour, for each agent": found.pushes_per_hour,
        "Open items, for each agent": found.max_open_items,
        "Show images from": found.image_hosts.split(),
    }


def _whole_inbox(found: Inbox, **_: Any) -> Values:
    agents = _names(found, Membership.Role.AGENT)
    return {**_connection(found), "Paused": found.paused, "Agents": agents}


# The form leaves out what it cannot overwrite, so that pausing an inbox does not make it stale.
connection = _of_inbox(_connection)
inbox = _of_inbox(_whole_inbox)


def inboxes(**_: Any) -> Values:
    live = Inbox.objects.filter(removed_at=None).prefetch_related("memberships__user")
    return {each.slug: Hidden(version_of(_whole_inbox(each))) for each in live}


@_of_inbox
def rule(found: Inbox, rule_id: int, **_: Any) -> Values:
    stored = found.rules.filter(pk=rule_id).first()
    return _by_key(json.loads(stored.definition)) if stored else {}


@_of_inbox
def rules(found: Inbox, **_: Any) -> Values:
    stored = found.rules.all()
    return {f"The rule “{each.name}”": Hidden([each.pk, each.definition]) for each in stored}


def rules_for_item(item_id: int, **_: Any) -> Values:
    return rules(slug=Item.objects.filter(pk=item_id).values_list("inbox__slug", flat=True).first())


@_of_inbox
def policy(found: Inbox, policy_id: int = 0, **_: Any) -> Values:
    stored = found.policies.filter(pk=policy_id).first()
    return _by_key(json.loads(stored.definition)) if stored else {}


@_of_inbox
def policies(found: Inbox, **_: Any) -> Values:
    return {each.name: Hidden([each.pk, each.version]) for each in found.policies.all()}


@_of_inbox
def working_hours(found: Inbox, **_: Any) -> Values:
    if (stored := schedule_of(found.pk)) is None:
        return {}
    days = zip(DAYS, stored.week, strict=True)
    return {
        "Time zone": stored.time_zone.key,
        **{day.capitalize(): [str(span) for span in spans] for day, spans in days},
        "Holidays": [day.isoformat() for day in sorted(stored.holidays)],
    }


@_of_inbox
def stage(found: Inbox, stage_id: str = "", **_: Any) -> Values:
    stages = workflow_of(found.pk).stages
    return next((_by_key(each.definition) for each in stages if each.id == stage_id), {})


@_of_inbox
def badges(found: Inbox, **_: Any) -> Values:
    stored = workflow_of(found.pk)
    return {
        "Badges": list(stored.badges),
        "Key that holds the stage": stored.progress.key if stored.progress else "",
        "Steps of the progress bar": list(stored.progress.steps) if stored.progress else [],
    }


@_of_inbox
def workflow(found: Inbox, **_: Any) -> Values:
    return _by_key(workflow_of(found.pk).to_json())


@_of_inbox
def action_view(found: Inbox, action: str, **_: Any) -> Values:
    stored = (_by_key(each.to_json()) for each in found.action_settings if each.action == action)
    return next(stored, {})


@_of_inbox
def action_views(found: Inbox, **_: Any) -> Values:
    return {each.action: each.to_json() for each in found.action_settings}


@_of_inbox
def personal_data(found: Inbox, **_: Any) -> Values:
    masking = Masking.parse(found.masking)
    row = Privacy.objects.filter(inbox=found).first() or Privacy()
    return {
        "Mask": list(masking.kinds),
        "Country of local phone numbers": masking.phone_country,
        "Your own patterns": [f"{each.name}: {each.pattern}" for each in masking.patterns],
        "Items may be revealed": row.allow_reveal,
        "Days to keep a finished item": row.retention_days,
    }


@_of_inbox
def reasons(found: Inbox, **_: Any) -> Values:
    stored = Reasons.of(found)
    return {"For refusing": list(stored.refusing), "For editing": list(stored.editing)}


@_of_inbox
def channel(found: Inbox, channel_id: int = 0, **_: Any) -> Values:
    stored = channels.of(found).filter(pk=channel_id).first()
    if stored is None:
        return {}
    person = stored.assignee.username if stored.assignee else ""
    return {
        "Name": stored.name,
        "URL": Hidden(stored.sealed_url),
        "Told about": stored.occasions.split(),
        "Only items assigned to": stored.group.name if stored.group else person,
    }


@_of_inbox
def channels_of(found: Inbox, **_: Any) -> Values:
    return {
        each.name: Hidden([each.pk, each.sealed_url, each.occasions, channels.only_for_text(each)])
        for each in channels.of(found).select_related("assignee", "group")
    }


def group(group_id: int = 0, **_: Any) -> Values:
    stored = Group.objects.filter(pk=group_id).first()
    return {"Name": stored.name, "Members": member_names(stored)} if stored else {}


def groups(**_: Any) -> Values:
    stored = Group.objects.prefetch_related("members")
    return {each.name: Hidden([each.pk, member_names(each)]) for each in stored}


def absence(username: str, **_: Any) -> Values:
    theirs = Absence.objects.unfinished().filter(user__username__iexact=username)
    stored = theirs.first() if username.isascii() and username.isprintable() else None
    if stored is None:
        return {}
    return {
        "Delegate": stored.delegate.username if stored.delegate else "",
        "Away from": f"{stored.starts_at:%Y-%m-%d %H:%M:%S} UTC",
        "Back at": f"{stored.ends_at:%Y-%m-%d %H:%M:%S} UTC" if stored.ends_at else "",
    }


def _by_key(definition: Values) -> Values:
    return {key.replace("_", " ").capitalize(): value for key, value in definition.items()}
