"""Who could approve what, replayed from the record, since the tables know only today."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from reviewqueue.core.access import Role
from reviewqueue.core.masks import masks_for
from reviewqueue.insights.report.scope import Cells, Scope, Table, each_of, minute
from reviewqueue.lib.errors import Invalid
from reviewqueue.models import AuditEvent, Membership
from reviewqueue.policies.actions import groups_named
from reviewqueue.policies.definition import PolicyDefinition, parse_policy
from reviewqueue.policies.summary import sentence
from reviewqueue.proof.story.sentences import listed

Facts = dict[str, Any]

_POLICY_SAVED = ("policy.added", "policy.changed")
_KINDS = (
    *("user.added", "user.changed", "user.access_ended"),
    *("group.added", "group.changed", "group.removed"),
    *("inbox.added", "inbox.removed", "member.added", "member.removed"),
    *(*_POLICY_SAVED, "policy.removed"),
)
_RULES = (
    "Admins can decide in every inbox, and so can whoever has the server's command line. "
    "Reviewers can decide in their own inboxes. One person is enough unless a policy says "
    "otherwise. Being in a group gives no right to an inbox."
)


def tables(scope: Scope) -> Iterator[Table]:
    """Each table's rows must be read before the next table is asked for."""
    rights, columns = Rights(scope), ("Inbox", "Who or what", "Terms")
    for event in each_of(scope.before(), *_KINDS):
        rights.apply(event)
    if rights.roles or rights.live:
        yield Table("At the start", "", columns, rights.rows(scope.before()))
    changes = (
        (minute(event.at), event.actor, said, f"#{event.pk}")
        for event in each_of(scope.during(), *_KINDS)
        if (said := rights.apply(event))
    )
    yield Table("Changes", "", ("When", "By", "Change", "Event"), changes)
    yield Table("At the end", _RULES, columns, rights.rows(scope.so_far()))


def saved_definition(event: AuditEvent) -> PolicyDefinition | None:
    """None if its contents are gone, or this release cannot read them."""
    try:
        return parse_policy(event.content.read().get("policy")) if event.content else None
    except Invalid:
        return None


def policy_versions(scope: Scope) -> dict[tuple[int, int], int]:
    """The event that saved each version of each policy."""
    saved = ((each.facts(), each.pk) for each in each_of(scope.so_far(), *_POLICY_SAVED))
    return {(facts["policy"], facts["version"]): pk for facts, pk in saved}


@dataclass
class _Terms:
    title: str
    said: str
    groups: set[str]


@dataclass
class _Inbox:
    reviewers: set[str] = field(default_factory=set)
    policies: dict[int, _Terms] = field(default_factory=dict)


class Rights:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.roles: dict[str, str] = {}
        self.inactive: set[str] = set()
        self.shut_out: dict[str, int] = {}  # By single sign-on, at that event.
        self.groups: dict[str, set[str]] = defaultdict(set)
        self.live: dict[int, _Inbox] = defaultdict(_Inbox)

    def apply(self, event: AuditEvent) -> str:
        """Gives a sentence, unless it changes nothing about who can approve in these inboxes."""
        family, _, ending = event.kind.partition(".")
        if family == "user":
            return self._user(ending, event.facts(), event.pk)
        if family == "group":
            return self._group(ending, event.facts())
        return self._inbox(event, event.facts())

    def rows(self, events: QuerySet[AuditEvent]) -> Iterator[Cells]:
        """`events` are those up to now in the replay."""
        # No event says that single sign-on admits someone again, but their next sign-in shows it.
        away = {
            name
            for name, since in self.shut_out.items()
            if not events.filter(kind="user.signed_in", actor=name, pk__gt=since).exists()
        }

        def named(users: Iterable[str]) -> str:
            active = sorted(set(users) - self.inactive, key=str.casefold)
            notes = (" (refused by single sign-on)" if each in away else "" for each in active)
            return ", ".join(map(str.__add__, active, notes)) or "Nobody"

        admins = {name for name, role in self.roles.items() if role == Role.ADMIN}
        yield "Every inbox", "Admins", named(admins)
        for inbox_id, inbox in self.live.items():
            name = self.scope.name(inbox_id)
            reviewers = {each for each in inbox.reviewers if self.roles.get(each) == Role.REVIEWER}
            yield name, "Reviewers", named(reviewers)
            for terms in inbox.policies.values():
                yield name, f"Policy {terms.title}", terms.said
            for group in sorted(
                {each for terms in inbox.policies.values() for each in terms.groups}
            ):
                yield name, f"Group “{group}”", named(self.groups[group] & (admins | reviewers))

    def _user(self, ending: str, facts: Facts, sequence: int) -> str:
        name, said = facts["user"], []
        was_admin = self.roles.get(name) == Role.ADMIN
        changes = facts.get("changes", {})
        if ending == "added":
            self.roles[name] = facts["role"]
            said.append(f"was added, with the role {facts['role']}")
        if ending == "access_ended":
            self.shut_out[name] = sequence
            said.append("was refused by single sign-on")
        if role := changes.get("role"):
            self.roles[name] = role["to"]
            said.append(f"went from {role['from']} to {role['to']}")
        if active := changes.get("active"):
            (self.inactive.discard if active["to"] else self.inactive.add)(name)
            said.append("was activated" if active["to"] else "was deactivated")
        is_member = any(name in inbox.reviewers for inbox in self.live.values())
        matters = was_admin or is_member or self.roles.get(name) == Role.ADMIN
        return f"{name} {listed(said)}." if said and matters else ""

    def _group(self, ending: str, facts: Facts) -> str:
        """While a policy names a group, it can be neither renamed nor removed."""
        name: str = facts["name"]
        members = self.groups.pop(facts.get("old_name", name), set())
        if ending == "removed":
            return ""
        joined, left = facts.get("members") or facts.get("added", []), facts.get("removed", [])
        self.groups[name] = (members | set(joined)) - set(left)
        policies = (terms for inbox in self.live.values() for terms in inbox.policies.values())
        if not any(name in terms.groups for terms in policies):
            return ""
        moves = ((joined, "joined"), (left, "left"))
        return " ".join(f"{listed(who)} {verb} the group “{name}”." for who, verb in moves if who)

    def _inbox(self, event: AuditEvent, facts: Facts) -> str:
        inbox_id, name = event.inbox_id or 0, f"“{self.scope.name(event.inbox_id)}”"
        if event.kind == "inbox.removed":
            self.live.pop(inbox_id, None)
            return f"The inbox {name} was removed."
        inbox, user = self.live[inbox_id], facts.get("user", "")
        if event.kind == "inbox.added":
            return f"The inbox {name} was added."
        if event.kind == "member.added" and facts["role"] == Membership.Role.REVIEWER:
            inbox.reviewers.add(user)
            return f"{user} became a reviewer of {name}."
        if event.kind.startswith("member."):  # An agent that joins may have been a reviewer.
            was_reviewer = user in inbox.reviewers
            inbox.reviewers.discard(user)
            return f"{user} stopped being a reviewer of {name}." if was_reviewer else ""
        if event.kind == "policy.removed":
            inbox.policies.pop(facts["policy"], None)
            return f"The policy “{facts['name']}” of {name} was removed."
        terms = inbox.policies[facts["policy"]] = self._terms(event, facts)
        members = "".join(
            f" “{group}” then held {listed(sorted(self.groups[group])) or 'nobody'}."
            for group in sorted(terms.groups)
        )
        return f"The policy {terms.title} of {name} was saved. {terms.said}{members}"

    def _terms(self, event: AuditEvent, facts: Facts) -> _Terms:
        title = f"“{facts['name']}” (version {facts['version']})"
        if (definition := saved_definition(event)) is None:
            return _Terms(title, "Its terms can no longer be read.", set())
        masks = masks_for(self.scope.inboxes[event.inbox_id or 0])  # A condition can quote a value.
        return _Terms(title, masks.cover(sentence(definition)), groups_named(definition))
