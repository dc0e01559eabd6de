"""Changes an inbox's workflow. A change also applies to open items."""

from collections.abc import Callable

from django.db.models import F, QuerySet
from django.utils import timezone

from reviewqueue import audit
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration, lock_rows
from reviewqueue.core.transactions import after_commit, write_transaction
from reviewqueue.db import announce_work
from reviewqueue.db.expressions import among
from reviewqueue.items.badges import workflow_of
from reviewqueue.items.status import UNFINISHED
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid, NotFound
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.models import Badge, Change, Inbox, Item, Sync, Thread, Workflow
from reviewqueue.policies import updating
from reviewqueue.questions.rules import InvalidRule
from reviewqueue.questions.stages import WaitingStage, parse_stage
from reviewqueue.questions.workflow import Definition, parse_workflow


def save(actor: Actor, inbox: Inbox, changes: JsonObject) -> Definition:
    """Of `stages`, `badges` and `progress`, what is left out stays as it is."""
    return _change(actor, inbox, lambda current: changes)


def save_stage(actor: Actor, inbox: Inbox, definition: Json, replacing: str = "") -> None:
    try:
        parse_stage(definition)
    except InvalidRule as error:
        raise Invalid(str(error)) from None

    def changes(current: Definition) -> JsonObject:
        old = find_stage(current, replacing) if replacing else None
        stages = [definition if each is old else each.definition for each in current.stages]
        return {"stages": stages if old else [*stages, definition]}

    _change(actor, inbox, changes)


def remove_stage(actor: Actor, inbox: Inbox, stage_id: str) -> None:
    def changes(current: Definition) -> JsonObject:
        old = find_stage(current, stage_id)
        return {"stages": [each.definition for each in current.stages if each is not old]}

    _change(actor, inbox, changes)


def find_stage(workflow: Definition, stage_id: str) -> WaitingStage:
    stage = next((each for each in workflow.stages if each.id == stage_id), None)
    if stage is None:
        raise NotFound("This inbox has no such stage. It may have been changed or removed.")
    return stage


def _change(actor: Actor, inbox: Inbox, changes: Callable[[Definition], JsonObject]) -> Definition:
    require_admin(actor)
    with write_transaction():
        lock_configuration()
        old = workflow_of(inbox.pk)
        new = parse_workflow(old.to_json() | changes(old))
        if new.stages and not inbox.source_kind.has_threads:
            raise Invalid("Only an inbox on a LangGraph server can have waiting stages.")
        document = new.to_json()
        if jsontext.same(document, old.to_json()):
            return old
        Workflow.objects.update_or_create(
            inbox=inbox, defaults={"definition": jsontext.dump(document)}
        )
        content = audit.keep({"workflow": document})
        audit.record("workflow.changed", actor, inbox=inbox, content=content, slug=inbox.slug)
        if (new.badge_keys, new.progress) != (old.badge_keys, old.progress):
            updating.follow(actor, inbox.pk, Change.Kind.BADGES, _unfinished(inbox))
        after_commit(_resync, (inbox, old, new))
    return new


def _unfinished(inbox: Inbox) -> QuerySet[Item]:
    return inbox.items.filter(status__in=UNFINISHED)


def _resync(changes: list[tuple[Inbox, Definition, Definition]]) -> None:
    for inbox, old, new in changes:
        if set(old.badge_keys) - set(new.badge_keys):
            Badge.objects.filter(item__inbox=inbox).exclude(key__in=new.badge_keys).delete()
        if set(new.badge_keys) - set(old.badge_keys) and inbox.source_kind.has_threads:
            # We keep no state beyond the chosen keys, so sync must read the threads again.
            with write_transaction():
                ids = lock_rows(Thread.objects.filter(pk__in=_unfinished(inbox).values("thread")))
                Thread.objects.filter(pk__in=among(ids)).update(
                    stamp="", revision=F("revision") + 1
                )
        # The sweep finds the threads that already wait at a new stage, and closes an old one's
        # items. Dropping the lease stops a pass with the old stages, which would put that off.
        now = timezone.now()
        sync = Sync.objects.filter(inbox=inbox)
        sync.update(due_at=now, sweep_due_at=now, lease=None, leased_until=None)
    announce_work()
