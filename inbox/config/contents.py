"""Applies what an inbox holds, from its rules to its channels. Each function is one key."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from inbox.config import connections, keys, shape
from inbox.config.keys import Key
from inbox.config.run import Run
from reviewqueue.actions.settings import ActionSetting
from reviewqueue.inboxes import action_views, consequences, reasons, rules, workflow
from reviewqueue.items.badges import workflow_of
from reviewqueue.lib.errors import Invalid
from reviewqueue.masking.detection import Pattern
from reviewqueue.models import Inbox
from reviewqueue.notifications import channels
from reviewqueue.policies import actions as policies
from reviewqueue.policies import working_hours
from reviewqueue.policies.definition import definition_of, mistakes, parse_policy
from reviewqueue.policies.schedule import schedule_of
from reviewqueue.policies.staffing import Staff
from reviewqueue.policies.warnings import warnings_about
from reviewqueue.privacy import settings as privacy
from reviewqueue.questions.rules import InvalidRule
from reviewqueue.questions.stages import parse_stage


def save_personal_data(run: Run, key: Key, inbox: Inbox, wanted: shape.Inbox) -> None:
    stored, changes = privacy.of(inbox), run.given(wanted.personal_data)
    patterns = tuple(Pattern(**each) for each in changes.pop("patterns", []))
    named = {each.name for each in patterns}  # Several can share a name.
    kept = tuple(
        each
        for each in stored.patterns
        if each.name not in named and not run.removes(*map(str, key), "patterns", each.name)
    )
    if set(patterns + kept) != set(stored.patterns) or not kept:
        changes["patterns"] = patterns + kept
    with keys.at(key):
        privacy.save(run.actor, inbox, replace(stored, **changes))


def save_reasons(run: Run, key: Key, inbox: Inbox, wanted: shape.Inbox) -> None:
    with keys.at(key):
        reasons.save(run.actor, inbox, run.given(wanted.reasons))


def save_views(run: Run, key: Key, inbox: Inbox, wanted: shape.Inbox) -> None:
    given = {name: ActionSetting(name, **dict(view)) for name, view in wanted.views.items()}
    for name, setting in given.items():
        with keys.at((*key, name)):
            action_views.check(setting)
    merged = run.merged(key, {each.action: each for each in inbox.action_settings}, given)
    if merged or inbox.action_settings:
        with keys.at(key):
            action_views.replace_all(run.actor, inbox, list(merged.values()))


def save_rules(run: Run, key: Key, inbox: Inbox, wanted: shape.Inbox) -> None:
    stored = {each.name: each for each in inbox.rules.all()}
    given = _by_name(key, wanted.rules, rules.checked_name)
    old = {name: json.loads(each.definition) for name, each in stored.items()}
    merged = run.merged(key, old, given)
    # Rules are tried oldest first, so from the first that is out of place they are added again.
    older = iter(stored)
    in_place = set(takewhile(lambda name: name in older, merged))
    for name, rule in stored.items():
        if name not in in_place:
            rules.remove(run.actor, inbox, rule.pk)
    for name, definition in merged.items():
        with keys.at((*key, name)):
            if name not in in_place or json.dumps(definition) != json.dumps(old[name]):
                rules.save(run.actor, inbox, definition, stored[name] if name in in_place else None)
        run.warn((*key, name), *rules.mistakes(definition))


def save_workflow(run: Run, key: Key, inbox: Inbox, wanted: shape.Inbox) -> None:
    stored = {each.id: each for each in workflow_of(inbox.pk).stages}
    given = _by_name((*key, "stages"), wanted.workflow.stages, lambda it: parse_stage(it).id)
    stages = list(given.values())
    for position, (stage_id, stage) in enumerate(stored.items()):
        place = (*map(str, key), "stages", stage.rule.name)
        if stage_id not in given and run.removes(*place):
            run.warn(place, " ".join(consequences.of_stage(inbox, stage)))
        elif stage_id not in given:
            stages.insert(position, stage.definition)
    with keys.at(key):
        saved = workflow.save(run.actor, inbox, run.given(wanted.workflow) | {"stages": stages})
    run.warn(key, *saved.mistakes)


def save_channels(run: Run, key: Key, inbox: Inbox, wanted: shape.Inbox) -> None:
    stored = {each.name: each for each in channels.of(inbox)}
    for name, each in wanted.channels.items():
        _save_channel(run, (*key, name), inbox, each, stored.pop(" ".join(name.split()), None))
    for name, channel in stored.items():
        if run.removes(*map(str, key), name):
            channels.remove(run.actor, inbox, channel.pk)


def _save_channel(run: Run, key: Key, inbox: Inbox, wanted: shape.Channel, stored: Any) -> None:
    url, secret = run.secret(wanted.url_env), run.secret(wanted.signing_secret_env)
    if not (url or stored):
        raise connections.unset((*key, "url_env"), wanted.url_env)
    values = wanted.model_dump()
    if stored:
        only_for = channels.only_for_text(stored)
        values |= {"kind": stored.kind, "occasions": stored.occasions.split(), "only_for": only_for}
        values |= run.given(wanted)
    with keys.at(key):
        owner = channels.find_only_for(values["only_for"])
        given = channels.Settings(str(key[-1]), url, values["occasions"], owner, secret)
        if stored is None:
            if channels.add(run.actor, inbox, wanted.kind, given)[1] and not secret:
                variable = wanted.signing_secret_env or "a variable for it"
                run.warn((*key, "signing_secret_env"), connections.RANDOM_SECRET.format(variable))
        elif values["kind"] != stored.kind:
            cause = f"It is {stored.kind}, and a kind cannot change."
            raise Invalid(f"{cause} Give a new channel another name.", "kind")
        elif channels.would_change(inbox, stored, given):
            channels.change(run.actor, inbox, stored.pk, given)


def save_working_hours(run: Run, key: Key, inbox: Inbox, wanted: shape.Inbox) -> None:
    stored = schedule_of(inbox.pk)
    with keys.at(key):
        if wanted.working_hours:
            hours = (stored.to_json() if stored else {}) | run.given(wanted.working_hours)
            working_hours.save(run.actor, inbox, hours)
        elif stored and run.removes(*map(str, key)):
            working_hours.remove(run.actor, inbox)


def save_policies(run: Run, key: Key, inbox: Inbox, wanted: shape.Inbox) -> None:
    stored = {each.name: each for each in inbox.policies.all()}
    given = _by_name(key, wanted.policies, lambda it: parse_policy(it).name)
    order = run.merged(key, dict.fromkeys(stored), dict.fromkeys(given))
    for name, policy in stored.items():
        if name not in order:
            policies.remove(run.actor, inbox, policy.pk)
    staff = Staff(inbox)
    for name, definition in given.items():
        saved = stored.get(name)
        if saved is None or parse_policy(definition) != definition_of(saved):
            with keys.at((*key, name)):
                saved = policies.save(run.actor, inbox, definition, saved)
        parsed = definition_of(saved)
        run.warn((*key, name), *mistakes(parsed), *warnings_about(parsed, staff))
    policies.arrange(run.actor, inbox, list(order))


def _by_name(key: Key, listed: Sequence[Any], name_of: Callable[[Any], str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for index, definition in enumerate(listed):
        with keys.at((*key, index)):
            try:
                name = name_of(definition)
            except InvalidRule as error:
                raise Invalid(str(error)) from None
            if name in found:
                raise Invalid(f"It repeats entry {list(found).index(name) + 1}. Keep one.")
        found[name] = definition
    return found


Section = Callable[[Run, Key, Inbox, shape.Inbox], None]

BEFORE_THREADS: dict[str, Section] = {
    "personal_data": save_personal_data,
    "reasons": save_reasons,
    "views": save_views,
    "rules": save_rules,
    "workflow": save_workflow,
    "channels": save_channels,
}
# These lock an inbox's policies, which come after its threads.
AFTER_THREADS: dict[str, Section] = {
    "working_hours": save_working_hours,
    "policies": save_policies,
}
