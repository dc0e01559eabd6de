"""Makes the set-up agree with a file, in one transaction. A dry run is one that is rolled back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from django.db import transaction

from inbox.config import connections, contents, difference, keys, people, shape, stored
from inbox.config.connections import Plan
from inbox.config.run import Run, Step, take
from reviewqueue import audit
from reviewqueue.core import access
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.inboxes import preview
from reviewqueue.inboxes.moves import Move, moves
from reviewqueue.lib import jsontext


@dataclass(frozen=True)
class Outcome:
    changes: list[str]
    moves: list[str]
    warnings: list[str]
    kept: list[str]  # The keys of what --prune would remove.
    new_users: list[str]


def apply(
    actor: Actor,
    setup: shape.Setup,
    environment: Mapping[str, str],
    *,
    prune: bool = False,
    dry_run: bool = False,
) -> Outcome:
    require_admin(actor)
    run = Run(actor, environment, prune)
    with write_transaction():
        lock_configuration()
        before, saved = stored.document(), {each.slug: each for each in stored.live_inboxes()}
        plans = {
            slug: connections.plan(run, slug, wanted, saved.get(slug))
            for slug, wanted in setup.inboxes.items()
        }
        gone = [s for s in sorted(saved) if s not in plans and run.removes("inboxes", s)]
        drafts = [it.draft for it in plans.values() if preview.has_new_target(it.before, it.draft)]
        moving = moves(drafts, [saved[slug] for slug in gone])

        # In the order of locks: rows, threads, policies.
        take(_before_threads(run, setup, plans, gone))
        if not dry_run:
            run.threads.carry_out(actor)
        for step in _after_threads(run, setup):
            step()

        after = stored.document()
        changes, moved = list(difference.lines(before, after)), _as_applied(moving)
        if dry_run:
            transaction.set_rollback(True)
        elif changes:
            digest = jsontext.digest(setup.model_dump(exclude_unset=True))
            audit.record("config.applied", actor, digest=digest, prune=prune, changes=len(changes))
    for slug, plan in plans.items():  # This may ask a deployment, so it follows the transaction.
        run.warn(("inboxes", slug), *preview.mistakes(plan.before, plan.draft))
    new_users = [name for name in after["users"] or () if name not in (before["users"] or ())]
    return Outcome(changes, moved, list(run.warnings), list(run.kept), new_users)


def _before_threads(
    run: Run, setup: shape.Setup, plans: Mapping[str, Plan], gone: list[str]
) -> Iterator[Step]:
    """Removals come last, so that an agent which only changes inboxes keeps its tokens."""
    for name, user in setup.users.items():
        yield partial(people.save_user, run, name, user)
    for name, group in setup.groups.items():
        yield partial(people.add_group, run, name, group)
    for slug, wanted in setup.inboxes.items():
        yield partial(connections.save, run, plans[slug], wanted)
        yield partial(people.add_members, run, slug, wanted)
        yield from _sections(run, slug, wanted, contents.BEFORE_THREADS)
    for slug, wanted in setup.inboxes.items():
        yield partial(people.remove_members, run, slug, wanted)
    for slug in gone:
        yield partial(connections.remove, run, slug)


def _after_threads(run: Run, setup: shape.Setup) -> Iterator[Step]:
    for name, group in setup.groups.items():
        yield partial(people.change_group, run, name, group)
    for slug, wanted in setup.inboxes.items():
        yield from _sections(run, slug, wanted, contents.AFTER_THREADS)
    yield partial(people.remove_groups, run, list(setup.groups))


def _sections(
    run: Run, slug: str, wanted: shape.Inbox, sections: Mapping[str, contents.Section]
) -> Iterator[Step]:
    def save(name: str) -> None:
        with keys.at(("inboxes", slug)):
            inbox = access.find_inbox(run.actor, slug)
        sections[name](run, ("inboxes", slug, name), inbox, wanted)

    return (partial(save, name) for name in sections)


def _as_applied(moving: list[Move]) -> list[str]:
    """Describes each move with the policies and masks that the file gives its destination."""
    live = {each.slug: each for each in stored.live_inboxes()}
    found = (replace(it, destination=it.destination and live[it.destination.slug]) for it in moving)
    return [str(each) for each in found if each.matters]
