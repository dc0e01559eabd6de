"""Stores an inbox's policies. A change also applies to open items."""

import json
from collections.abc import Sequence

from reviewqueue import audit
from reviewqueue.core import people
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration, lock_policies
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.lib.jsontext import Json
from reviewqueue.models import Group, Inbox, Policy
from reviewqueue.policies import updating
from reviewqueue.policies.definition import PolicyDefinition, definition_of, parse_policy


def find(inbox: Inbox, policy_id: int) -> Policy:
    policy = inbox.policies.filter(pk=policy_id).first()
    if policy is None:
        raise NotFound(f"The inbox “{inbox.name}” has no policy {policy_id}.")
    return policy


def save(actor: Actor, inbox: Inbox, definition: Json, replacing: Policy | None = None) -> Policy:
    require_admin(actor)
    name = parse_policy(definition).name
    with write_transaction():
        lock_configuration()
        policy = find(inbox, replacing.pk) if replacing else _new(inbox)
        if inbox.policies.filter(name=name).exclude(pk=policy.pk or 0).exists():
            raise Conflict(f"This inbox already has a policy named “{name}”. Choose another name.")
        text = jsontext.dump(_with_stored_names(definition))
        if not policy.pk or parse_policy(json.loads(text)) != definition_of(policy):
            kind = "policy.changed" if policy.pk else "policy.added"
            policy.name, policy.definition, policy.version = name, text, policy.version + 1
            updating.follow_policies(actor, inbox)
            policy.save()
            _record(kind, actor, policy)
    return policy


def remove(actor: Actor, inbox: Inbox, policy_id: int) -> None:
    require_admin(actor)
    with write_transaction():
        lock_configuration()
        policy = find(inbox, policy_id)
        updating.follow_policies(actor, inbox)
        inbox.policies.filter(pk=policy_id).delete()
        _record("policy.removed", actor, policy)


@write_transaction()
def arrange(actor: Actor, inbox: Inbox, names: Sequence[str]) -> None:
    """`names` lists them all. The first that assigns an item wins. Open items stay as they are."""
    require_admin(actor)
    lock_configuration()
    if list(inbox.policies.values_list("name", flat=True)) != list(names):
        lock_policies(inbox.pk)
        for position, name in enumerate(names):
            inbox.policies.filter(name=name).update(position=position)
        audit.record("inbox.policies_reordered", actor, inbox=inbox, slug=inbox.slug, order=names)


def _new(inbox: Inbox) -> Policy:
    last = inbox.policies.last()
    return Policy(inbox=inbox, version=0, position=last.position if last else 0)


def groups_named(definition: PolicyDefinition) -> set[str]:
    escalation = definition.deadline.escalate_to if definition.deadline else ""
    return {
        definition.assign_to_group,
        escalation,
        *(stage.group for stage in definition.stages),
    } - {""}


def _with_stored_names(value: Json, place: str = "") -> Json:
    """The checked definition, with each user and group spelled as its own row spells it."""
    if isinstance(value, dict):
        prefix = f"{place}." if place else ""
        return {key: _with_stored_names(each, prefix + key) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_stored_names(each, f"{place}[{n}]") for n, each in enumerate(value)]
    if not isinstance(value, str) or not (name := value.strip()):
        return value
    if place == "assign_to":
        return str(people.find_decider(name, place).username)
    if place in ("assign_to_group", "deadline.escalate_to") or place.endswith("].group"):
        return _group(name, place).name
    return value


def _group(name: str, field: str) -> Group:
    group = people.group_named(name)
    if group is None:
        raise Invalid(f"There is no group “{name}”. Add it first.", field)
    return group


def _record(kind: str, actor: Actor, policy: Policy) -> None:
    # A condition can quote an item's values, so the definition is erasable.
    content = audit.keep({"policy": json.loads(policy.definition)})
    audit.record(
        kind,
        actor,
        inbox=policy.inbox,
        content=content,
        slug=policy.inbox.slug,
        policy=policy.pk,
        name=policy.name,
        version=policy.version,
    )
