"""Applies the file's users, groups and members."""

from collections.abc import Sequence

from inbox.accounts import users
from inbox.accounts.models import User
from inbox.accounts.sso import identities
from inbox.config import keys, shape, stored
from inbox.config.keys import Key
from inbox.config.run import Run
from reviewqueue.core import access, people
from reviewqueue.core.access import Role
from reviewqueue.inboxes import members
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.models import Channel, Group, Membership
from reviewqueue.policies import groups

_LISTS = {"members": members.REVIEWER, "agents": members.AGENT}


def save_user(run: Run, name: str, wanted: shape.User) -> None:
    key, role = ("users", name), Role(wanted.role) if wanted.role else None
    with keys.at(key):
        try:
            user = users.find(name)
        except NotFound:
            user = users.add(run.actor, name, role or Role.REVIEWER, email=wanted.email or "")
        if role and role != user.role and identities.signs_in_there(user):
            run.warn(
                (*key, "role"), f"Single sign-on sets this user's role, so it stays {user.role}."
            )
            role = None
        users.change(run.actor, user, role=role, active=wanted.active)
        if wanted.email is not None:
            users.set_email(run.actor, user, wanted.email)
    if wanted.sso:
        _link(run, (*key, "sso"), user, wanted.sso)


def _link(run: Run, key: Key, user: User, wanted: shape.SingleSignOn) -> None:
    issuer, subject = wanted.issuer.rstrip("/"), wanted.subject.strip()
    if identities.is_linked(user, subject, issuer):
        return
    if user.has_usable_password() or user.tokens.exists():
        run.warn(key, "Linking them ends their password and their tokens.")
    if issuer != identities.current_issuer():
        run.warn(key, "This issuer is not REVIEW_INBOX_OIDC_ISSUER, so they cannot sign in by it.")
    with keys.at(key):
        identities.link(run.actor, user, subject, issuer)


def add_group(run: Run, name: str, wanted: shape.Group) -> None:
    if people.group_named(name) is None:
        with keys.at(("groups", name)):
            groups.add(run.actor, name, [] if stored.is_synced(name) else wanted.members or [])


def change_group(run: Run, name: str, wanted: shape.Group) -> None:
    key, group = ("groups", name, "members"), people.group_named(name)
    if wanted.members is None or group is None:
        return
    if stored.is_synced(name):
        return run.warn(key, "Single sign-on sets them, so they are left alone.")
    with keys.at(key):
        names = {people.find_decider(each, "members").username for each in wanted.members}
        gone = {each for each in stored.group_members(group) if each not in names}
        gone = {each for each in sorted(gone) if run.removes(*key, each)}
        groups.change(run.actor, group.pk, group.name, {*groups.member_names(group), *names} - gone)


def remove_groups(run: Run, wanted: Sequence[str]) -> None:
    named = {each.casefold() for each in wanted}
    for group in Group.objects.all():
        if group.name.casefold() not in named and run.removes("groups", group.name):
            with keys.at(("groups", group.name)):
                if channel := Channel.objects.filter(group=group, removed_at=None).first():
                    raise Invalid(
                        f"This group cannot be removed, since the channel “{channel.name}” is "
                        "only for its items. Change that channel first."
                    )
                groups.remove(run.actor, group.pk)


def add_members(run: Run, slug: str, wanted: shape.Inbox) -> None:
    for which, role in _LISTS.items():
        with keys.at(key := ("inboxes", slug, which)):
            inbox = access.find_inbox(run.actor, slug)
            present = {each.casefold() for each in stored.member_names(inbox, role)}
            for name in getattr(wanted, which):
                if name.casefold() not in present:
                    members.add(run.actor, inbox, name, role)
                    if role == Membership.Role.AGENT:
                        run.warn(key, members.shared_name_warning(inbox, name))


def remove_members(run: Run, slug: str, wanted: shape.Inbox) -> None:
    for which, role in _LISTS.items():
        with keys.at(key := ("inboxes", slug, which)):
            inbox = access.find_inbox(run.actor, slug)
            named = {each.casefold() for each in getattr(wanted, which)}
            for name in stored.member_names(inbox, role):
                if name.casefold() not in named and run.removes(*key, name):
                    members.remove(run.actor, inbox, name)
