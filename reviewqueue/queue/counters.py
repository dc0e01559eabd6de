"""How many items there are, without counting them.

Triggers add a row of +1 or -1 for each change, so writers never wait for each other, and a worker
folds those rows into sums.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.utils import timezone

from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.db import is_postgresql
from reviewqueue.db.expressions import among
from reviewqueue.models import Group, Handling, Item, Tally
from reviewqueue.queue import queries

_KEY = ("inbox_id", "status", "assignee_id", "group_id")
_INSERT = f"INSERT INTO reviewqueue_tally ({', '.join(_KEY)}, change)"
_HOLDER = "COALESCE({0}.assignee_id, 0), COALESCE({0}.group_id, 0)"


def _item(row: str, change: int) -> str:
    held = f"(SELECT 1) one LEFT JOIN reviewqueue_handling h ON h.item_id = {row}.id"
    values = f"{row}.inbox_id, {row}.status, {_HOLDER.format('h')}, {change}"
    return f"{_INSERT} SELECT {values} FROM {held};"


def _handed(before: str) -> str:
    return "".join(
        f"{_INSERT} SELECT inbox_id, status, {holder}, {change} "
        "FROM reviewqueue_item WHERE id = new.item_id;"
        for holder, change in ((before, -1), (_HOLDER.format("new"), 1))
    )


# By name: the event, table, condition and statements. A change needs a migration, if an empty one.
_TRIGGERS = {
    "tally_item_added": ("INSERT", "item", "true", _item("new", 1)),
    "tally_item_moved": (
        "UPDATE",
        "item",
        "old.status <> new.status OR old.inbox_id <> new.inbox_id",
        _item("old", -1) + _item("new", 1),
    ),
    "tally_first_handed": (
        "INSERT",
        "handling",
        f"({_HOLDER.format('new')}) <> (0, 0)",
        _handed("0, 0"),
    ),
    "tally_handed_on": (
        "UPDATE",
        "handling",
        f"({_HOLDER.format('old')}) <> ({_HOLDER.format('new')})",
        _handed(_HOLDER.format("old")),
    ),
}


def counts(inbox_ids: Sequence[int], user_id: int | None = None) -> Counter[tuple[int, str]]:
    """By inbox and status. An open item also counts as "snoozed", or as "held" and "mine".

    One that needs attention only because it is flagged also counts as "flagged".
    """
    ids, found, open_ = tuple(inbox_ids), Counter[tuple[int, str]](), Item.Status.OPEN
    rows = queries.sums(ids)
    passing = queries.held_for_now(ids, now := timezone.now())
    to_groups = any(row[3] for row in (*rows, *passing))
    groups = set(_groups_of(user_id)) if user_id and to_groups else set()

    def hold(
        inbox: int, assignee: int | None, group: int | None, count: int, kept_for: int | None = None
    ) -> None:
        found[inbox, "held"] += count * bool(assignee or group)
        found[inbox, "mine"] += count * (
            (assignee or -1) == user_id or bool({group, kept_for} & groups)
        )

    for inbox, status, assignee, group, count in rows:
        found[inbox, status] += count
        if status == open_:
            hold(inbox, assignee, group, count)
    # Claims and snoozes run out by themselves, so no trigger can keep count of them.
    for inbox, assignee, group, kept_for, claimer, snoozed_until in passing:
        hold(inbox, assignee, group, -1)
        if snoozed_until and snoozed_until > now:
            found[inbox, "snoozed"] += 1
        else:
            person = claimer if claimer == user_id else assignee or claimer
            hold(inbox, person, group, 1, kept_for)
    return found


def fold() -> None:
    if not Tally.objects.filter(folded=False).exists():
        return
    with write_transaction():
        lock_configuration()
        rows = list(Tally.objects.values_list("pk", *_KEY, "change"))
        sums = Counter[tuple[Any, ...]]()
        for _, *key, change in rows:
            sums[tuple(key)] += change
        Tally.objects.filter(pk__in=among(row[0] for row in rows)).delete()
        Tally.objects.bulk_create(
            Tally(**dict(zip(_KEY, key, strict=True)), change=change, folded=True)
            for key, change in sums.items()
            if change
        )


def recount() -> None:
    """One statement, so that it sees the items and their counters at the same moment."""
    # So that `counts` never has more of these to read than there are items in hand.
    Handling.objects.filter(kept_for__gt=0).exclude(item__status__in=Item.UNFINISHED).update(
        kept_for=None
    )
    key = ", ".join(_KEY)
    drift = (
        f"SELECT {key}, SUM(change) FROM ("
        f"SELECT {key}, -change AS change FROM reviewqueue_tally UNION ALL "
        f"SELECT inbox_id, status, {_HOLDER.format('h')}, 1 FROM reviewqueue_item "
        "LEFT JOIN reviewqueue_handling h ON h.item_id = id"
        f") every_row GROUP BY {key} HAVING SUM(change) <> 0"
    )
    with connection.cursor() as cursor:
        cursor.execute(drift)  # First without a lock, since there is hardly ever any.
        if cursor.fetchall():
            with write_transaction():
                lock_configuration()
                cursor.execute(f"{_INSERT} {drift}")


@write_transaction()
def install() -> None:
    """After every migration, since SQLite drops a table's triggers when one remakes it."""
    ours = "SELECT tgname FROM pg_trigger WHERE pg_table_is_visible(tgrelid)"
    names = ours if is_postgresql() else "SELECT name FROM sqlite_master"
    with connection.cursor() as cursor:
        cursor.execute(names)
        there = _TRIGGERS.keys() <= {name for (name,) in cursor.fetchall()}
        if there or Tally._meta.db_table not in connection.introspection.table_names():
            return
        remove()
        for name, (event, table, when, statements) in _TRIGGERS.items():
            start = f"CREATE TRIGGER {name} AFTER {event} ON reviewqueue_{table} FOR EACH ROW"
            if is_postgresql():
                body = f"$$BEGIN {statements} RETURN NULL; END$$"
                cursor.execute(
                    f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS {body}"
                )
                cursor.execute(f"{start} WHEN ({when}) EXECUTE FUNCTION {name}()")
            else:
                cursor.execute(f"{start} WHEN {when} BEGIN {statements} END")
    recount()


def remove() -> None:
    """Before a migration, which cannot alter a table that another's trigger names."""
    with connection.cursor() as cursor:
        for name in _TRIGGERS:
            what = (
                f"FUNCTION IF EXISTS {name} CASCADE"
                if is_postgresql()
                else f"TRIGGER IF EXISTS {name}"
            )
            cursor.execute(f"DROP {what}")


def _groups_of(user_id: int) -> list[int]:
    return list(Group.objects.filter(members=user_id).values_list("pk", flat=True))
