"""Stores an inbox's rules. A change also applies to open items."""

import json
from collections.abc import Sequence

from reviewqueue import audit
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.masks import refuse_masks
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict, Invalid, NotFound
from reviewqueue.lib.jsontext import Json
from reviewqueue.models import Inbox, Rule
from reviewqueue.policies import updating
from reviewqueue.questions.rules import InvalidRule, names, parse_rule


def export(inbox: Inbox) -> list[Json]:
    return [json.loads(rule.definition) for rule in inbox.rules.all()]


def find(inbox: Inbox, rule_id: int) -> Rule:
    rule = inbox.rules.filter(pk=rule_id).first()
    if rule is None:
        raise NotFound(f"The inbox “{inbox.name}” has no rule {rule_id}.")
    return rule


def save(actor: Actor, inbox: Inbox, definition: Json, replacing: Rule | None = None) -> Rule:
    require_admin(actor)
    name = checked_name(definition)
    with write_transaction():
        lock_configuration()
        if inbox.rules.filter(name=name).exclude(pk=replacing.pk if replacing else 0).exists():
            raise Conflict(f"This inbox already has a rule named “{name}”. Choose another name.")
        rule = find(inbox, replacing.pk) if replacing else Rule(inbox=inbox)
        _store(actor, rule, name, definition)
    return rule


def import_all(actor: Actor, inbox: Inbox, document: Json) -> int:
    """All or none. A rule replaces the one with its name. Returns how many were new or changed."""
    require_admin(actor)
    definitions = _listed(document)
    if not definitions:
        raise Invalid("The list holds no rules, so nothing was imported.")
    named: dict[str, Json] = {}
    for number, definition in enumerate(definitions, 1):
        try:
            name = checked_name(definition)
        except Invalid as error:
            raise Invalid(f"Rule {number}: {error} Nothing was imported.") from None
        if name in named:
            raise Invalid(f"Two rules are named “{name}”. Nothing was imported.")
        named[name] = definition
    with write_transaction():
        lock_configuration()
        existing = {rule.name: rule for rule in inbox.rules.all()}
        changed = sum(
            _store(actor, existing.get(name) or Rule(inbox=inbox), name, definition)
            for name, definition in named.items()
        )
    return changed


def remove(actor: Actor, inbox: Inbox, rule_id: int) -> None:
    require_admin(actor)
    with write_transaction():
        lock_configuration()
        rule = find(inbox, rule_id)
        _note_change("rule.removed", actor, rule)
        rule.delete()


def mistakes(definition: Json) -> list[str]:
    """Pages refuse these, and the API saves the rule with a warning."""
    try:
        return [str(each) for each in names.in_rule(parse_rule(definition))]
    except InvalidRule:
        return []  # Saving it says what is wrong.


def without_mistakes(document: Json) -> Json:
    """Gives back a rule or a list of rules, or raises for its first mistake."""
    for number, definition in enumerate(_listed(document), 1):
        if found := mistakes(definition):
            raise Invalid(found[0] if definition is document else f"Rule {number}: {found[0]}")
    return document


def _listed(document: Json) -> Sequence[Json]:
    return document if isinstance(document, list) else [document]


def checked_name(definition: Json) -> str:
    refuse_masks(definition)
    try:
        return jsontext.storable(parse_rule(definition).name, 200)
    except InvalidRule as error:
        raise Invalid(str(error)) from None


def _store(actor: Actor, rule: Rule, name: str, definition: Json) -> bool:
    text = jsontext.dump(definition)
    if text == rule.definition:
        return False
    kind = "rule.changed" if rule.pk else "rule.added"
    rule.name, rule.definition = name, text
    rule.save()
    _note_change(kind, actor, rule)
    return True


def _note_change(kind: str, actor: Actor, rule: Rule) -> None:
    updating.follow_rules(actor, rule.inbox)
    # A rule made from an item can quote that item, even in its name, so all of it is erasable.
    content = audit.keep({"rule": json.loads(rule.definition)})
    audit.record(kind, actor, inbox=rule.inbox, content=content, slug=rule.inbox.slug, rule=rule.pk)
