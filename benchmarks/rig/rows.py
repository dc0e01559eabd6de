"""Makes a few items through the product's own code, and copies their rows up to any number."""

import uuid
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.management.color import no_style
from django.db import connection
from django.db.models import Model
from django.test import Client
from django.utils import timezone

from benchmarks.rig.payloads import question
from inbox.accounts import tokens, users
from reviewqueue import models
from reviewqueue.audit.chain import link
from reviewqueue.core.access import OPERATOR, Actor, Role
from reviewqueue.core.locks import insert_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions.decide import decide
from reviewqueue.delivery import outcomes
from reviewqueue.inboxes import actions, members
from reviewqueue.lib import jsontext
from reviewqueue.models import AuditEvent, AuditHead, Delivery, Inbox, Item, Thread
from reviewqueue.policies import actions as policies
from reviewqueue.questions.model import Answer, RawQuestion
from reviewqueue.queue import counters
from reviewqueue.sources.base import PendingInterrupt, Snapshot
from reviewqueue.sync import mirror

if TYPE_CHECKING:
    from benchmarks.rig.seeding import Sizes

Row = dict[str, Any]

ORIGINALS = 40
SPAN = timedelta(days=90)
TRIAGE = ("item.claimed", "item.released", "item.assigned")


def fill(sizes: "Sizes") -> list[dict[str, str]]:
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    people = [users.add(OPERATOR, "admin", Role.ADMIN, uuid.uuid4().hex)]
    inboxes = [
        actions.add(OPERATOR, f"desk-{n}", actions.Settings(url=sizes.url, graph=f"graph-{n}"))
        for n in range(sizes.inboxes)
    ]
    models.Sync.objects.update(synced_at=timezone.now())
    for n in range(sizes.reviewers):
        people.append(users.add(OPERATOR, f"reviewer-{n}", Role.REVIEWER, uuid.uuid4().hex))
        for inbox in {inboxes[(n + step) % len(inboxes)] for step in (0, 1) if inboxes}:
            members.add(OPERATOR, inbox, people[-1].username)
    if sizes.open_items:
        Copies(sizes, inboxes, people).write()
    return [
        {
            "name": user.username,
            "session": _session(user),
            "token": tokens.create_token(OPERATOR, user),
        }
        for user in people
    ]


class Copies:
    """Items are numbered from the oldest. The closed ones come first, as they do in life."""

    def __init__(self, sizes: "Sizes", inboxes: list[Inbox], people: list[Any]) -> None:
        self.sizes, self.inboxes, self.people = sizes, inboxes, people
        self.now = timezone.now()
        self.originals = [_original(inboxes[0], people[0], n) for n in range(ORIGINALS)]
        self.first = 10 * ORIGINALS
        self.closed = range(self.first, self.first + sizes.closed_items)
        self.all = range(self.first, self.closed.stop + sizes.open_items)
        self.digests: dict[int, str] = {}

    def write(self) -> None:
        # Removed again, so that only History's filter meets it.
        policy = policies.save(OPERATOR, self.inboxes[-1], {"name": "Large", "priority": 1}).pk
        policies.remove(OPERATOR, self.inboxes[-1], policy)
        with write_transaction():
            self._copy(Thread, self.all, "pk", self._thread)
            self._copy(Item, self.all, "pk", self._item)
            self._copy(models.ItemContent, self.all, "item")
            self._copy(models.Words, self.all, "item", self._words)
            self._copy(models.NamedAction, self.all, "item")
            self._copy(models.Content, self.closed, "pk")
            self._copy(models.Decision, self.closed, "item", self._decision)
            self._copy(models.Chosen, self.closed, "decision")
            self._copy(models.DecidedPart, self.closed, "decision")
            self._copy(Delivery, self.closed, "item")
            blank = _values(models.Handling())
            _insert(models.Handling, (blank | self._handling(n) for n in self.all[::50]))
            _insert(
                models.DecisionPolicy,
                ({"id": n, "decision_id": n, "policy_id": policy} for n in self.closed[::3]),
            )
            _insert(AuditEvent, self._events())
        counters.fold()  # As a worker does every two seconds.
        with connection.cursor() as cursor:
            counted = [Thread, Item, models.NamedAction, models.Content, models.Decision]
            for statement in connection.ops.sequence_reset_sql(
                no_style(),
                [*counted, models.Chosen, models.DecidedPart, models.DecisionPolicy, Delivery],
            ):
                cursor.execute(statement)
            if connection.vendor == "postgresql":
                cursor.execute("VACUUM ANALYZE")  # As autovacuum would have, over the months.

    def _copy(self, model: type[Model], numbers: range, by: str, changes: Any = None) -> None:
        """Every row of one item has that item's number as its id."""
        originals = [_values(model._default_manager.get(**{by: pk})) for pk in self.originals]
        ids = {"id", "item_id", "thread_id", "decision_id", "content_id"} & originals[0].keys()
        if model is models.Content:
            self.digests = {n: each["digest"] for n, each in enumerate(originals)}

        def copy(n: int) -> Row:
            row = originals[n % ORIGINALS] | dict.fromkeys(ids, n)
            if "inbox_id" in row:
                row["inbox_id"] = self._inbox(n)
            return row | changes(n, row) if changes else row

        _insert(model, map(copy, numbers))

    def _thread(self, n: int, row: Row) -> Row:
        return {"key": str(uuid.UUID(int=n)), "graph": f"graph-{n % len(self.inboxes)}"}

    def _item(self, n: int, row: Row) -> Row:
        at, closed = _stored(self._time(n)), n in self.closed
        status = Item.Status.DELIVERED if closed else Item.Status.OPEN
        return {
            "status": status.value,
            "asked_at": at,
            "changed_at": at,
            "closed_at": at if closed else None,
        }

    def _words(self, n: int, row: Row) -> Row:
        """One word for this item alone, and one that it shares with a hundredth of the rest."""
        return {"text": f"{row['text']} ref{n}x lane{n % 101}x"}

    def _decision(self, n: int, row: Row) -> Row:
        user = self.people[n % len(self.people)]
        return {"user_id": user.pk, "actor": user.username, "created_at": _stored(self._time(n))}

    def _handling(self, n: int) -> Row:
        return {"item_id": n, "assignee_id": self.people[n // 50 % len(self.people)].pk}

    def _events(self) -> Iterator[Row]:
        """A chain that verifies: each closed item's triage, its decision and its delivery."""
        head = AuditHead.objects.get()
        each = self.sizes.events // max(1, len(self.closed))
        kinds = [*(TRIAGE * each)[: each - 3], "decision.made", "delivery.sending"]
        for n in self.closed:
            at, person = self._time(n), self.people[n % len(self.people)].username
            for kind in (*kinds, "delivery.delivered"):
                made, by_worker = kind == "decision.made", kind.startswith("delivery.")
                head.sequence += 1
                facts = {} if kind in TRIAGE else {"decision": n}
                body = {
                    "sequence": head.sequence,
                    "at": at.isoformat(),
                    "kind": kind,
                    "actor": "(worker)" if by_worker else person,
                    "via": "worker" if by_worker else "api",
                    "inbox": self._inbox(n),
                    "item": n,
                    "facts": facts | ({"action": "answer", "verdict": "accepted"} if made else {}),
                    "content": self.digests[n % ORIGINALS] if made else None,
                }
                text = jsontext.dump(body)
                head.hash = link(head.hash, text)
                yield {name: body[name] for name in ("sequence", "kind", "actor")} | {
                    "body": text,
                    "hash": head.hash,
                    "at": _stored(at),
                    "content_id": n if made else None,
                    "inbox_id": body["inbox"],
                    "item_id": n,
                }
        head.save()

    def _inbox(self, n: int) -> int:
        return self.inboxes[n % len(self.inboxes)].pk

    def _time(self, n: int) -> datetime:
        return self.now - SPAN * ((self.all.stop - n) / len(self.all))


@write_transaction()
def _original(inbox: Inbox, user: Any, number: int) -> int:
    """An item that was decided and delivered. Its rows all get the same id."""
    key = uuid.uuid4()
    thread = insert_thread(Thread(inbox=inbox, deployment=inbox.deployment, key=str(key)))
    pending = PendingInterrupt(key.hex, RawQuestion(question(number), node="ask"), key.hex, "ask")
    snapshot = Snapshot(thread.key, (), busy=False, checkpoint_id="1", pending=(pending,))
    mirror.apply(thread, snapshot)
    item = thread.items.get()
    decision = decide(Actor.of(user, "api"), item.pk, [Answer("accept")], None)
    outcomes.settle(decision.deliveries.get(), Delivery.State.DELIVERED)
    assert item.pk == thread.pk == decision.pk == decision.content_id
    return item.pk


def _values(instance: Model) -> Row:
    return {
        field.attname: field.get_db_prep_save(getattr(instance, field.attname), connection)
        for field in instance._meta.concrete_fields
    }


def _stored(at: datetime) -> Any:
    return connection.ops.adapt_datetimefield_value(at)


def _insert(model: type[Model], rows: Iterable[Row]) -> None:
    names = [field.attname for field in model._meta.concrete_fields]
    into = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, names))})"
    tuples = ([row[name] for name in names] for row in rows)
    with connection.cursor() as cursor:
        while batch := list(islice(tuples, 20_000)):
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {into} FROM STDIN") as copy:
                    for row in batch:
                        copy.write_row(row)
            else:
                places = ", ".join(["%s"] * len(names))
                cursor.executemany(f"INSERT INTO {into} VALUES ({places})", batch)


def _session(user: Any) -> str:
    client = Client()
    client.force_login(user, "inbox.accounts.sessions.Backend")
    return str(client.session.session_key)
