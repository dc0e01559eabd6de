"""Stores an inbox's working hours. A change also moves the deadlines of open items."""

from reviewqueue import audit
from reviewqueue.core.access import Actor, require_admin
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json
from reviewqueue.models import Inbox, WorkingHours
from reviewqueue.policies import updating
from reviewqueue.policies.schedule import Schedule, parse_schedule, schedule_of


def save(actor: Actor, inbox: Inbox, definition: Json) -> Schedule:
    require_admin(actor)
    schedule = parse_schedule(definition)
    _store(actor, inbox, schedule)
    return schedule


def remove(actor: Actor, inbox: Inbox) -> None:
    require_admin(actor)
    _store(actor, inbox, None)


def _store(actor: Actor, inbox: Inbox, schedule: Schedule | None) -> None:
    with write_transaction():
        lock_configuration()
        if schedule == schedule_of(inbox.pk):
            return
        updating.follow_policies(actor, inbox)
        WorkingHours.objects.filter(inbox=inbox).delete()
        hours = schedule.to_json() if schedule else None
        if hours:
            WorkingHours.objects.create(inbox=inbox, definition=jsontext.dump(hours))
        kind = "inbox.working_hours_changed"
        audit.record(kind, actor, inbox=inbox, slug=inbox.slug, working_hours=hours)
