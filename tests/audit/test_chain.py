import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.db.models import ProtectedError

from reviewqueue import audit
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions.decide import decide
from reviewqueue.inboxes import actions, rules
from reviewqueue.models import AuditEvent, AuditHead, Content, Delivery, Inbox
from reviewqueue.models.audit import Permanent
from reviewqueue.questions.model import Answer
from reviewqueue.questions.rules import PRESETS
from tests.rig.cast import settle


def sha256(first, second):
    return hashlib.sha256(f"{first}\n{second}".encode()).hexdigest()


def check_chain():
    """As docs/reference/history.md has it, with none of the product's code. Gives its length."""
    previous, number = "", 0
    for number, event in enumerate(AuditEvent.objects.order_by("pk"), 1):
        body = json.loads(event.body)
        assert body["sequence"] == event.pk == number
        assert event.hash == sha256(previous, event.body)
        if event.content and event.content.text:
            assert body["content"] == sha256(event.content.salt, event.content.text.real())
        previous = event.hash
    assert AuditHead.objects.get().hash == previous
    return number


def test_racing_appends_make_one_chain_from_the_very_first(transactional_db):
    writers, each = 4, 25
    start = threading.Barrier(writers)

    def append(_):
        start.wait()
        try:
            for _ in range(each):
                with write_transaction():
                    audit.record("item.closed", OPERATOR)
        finally:
            connection.close()

    with ThreadPoolExecutor(writers) as pool:
        list(pool.map(append, range(writers)))

    assert check_chain() == writers * each


def test_an_event_needs_the_transaction_of_its_change(transactional_db):
    with pytest.raises(transaction.TransactionManagementError):
        audit.record("item.closed", OPERATOR)


def test_the_chain_holds_nobodys_words_and_survives_their_erasure(cast, inbox, make_item):
    item = make_item({"question": "Pay zebra?", "zebra": "zebra"})
    preset = next(each for each in PRESETS if each.id == "text")
    rule = rules.save(OPERATOR, inbox, preset.build(item.content.asked(), {}))
    [choice] = json.loads(rule.definition)["choices"]
    decide(cast.reviewer.actor, item.pk, [Answer(choice["id"], text="zebra")], None)
    settle(Delivery.objects.get(), Delivery.State.FAILED, "KeyError: zebra")
    rules.remove(OPERATOR, inbox, rule.pk)

    assert "zebra" in rule.name
    assert Content.objects.filter(text__contains="zebra").count() == 4
    assert "zebra" not in str(list(AuditEvent.objects.values())).lower()
    length = check_chain()
    Content.objects.update(text="", salt="")
    assert check_chain() == length


def test_the_same_words_never_give_the_same_digest(db):
    assert audit.keep({"text": "yes"}).digest != audit.keep({"text": "yes"}).digest


def test_the_application_cannot_change_or_delete_an_event(make_item, cast):
    item = make_item()
    decide(cast.reviewer.actor, item.pk, [Answer("accept")], None)
    event, before = item.events.get(), list(AuditEvent.objects.values())
    event.actor = "admin"

    for attempt in (
        event.save,
        event.delete,
        item.events.all().delete,
        lambda: AuditEvent.objects.update(actor="admin"),
        lambda: AuditEvent.objects.bulk_update([event], ["actor"]),
        event.content.delete,
        item.inbox.delete,
    ):
        with pytest.raises((Permanent, ProtectedError)), write_transaction():
            attempt()

    assert list(AuditEvent.objects.values()) == before


def test_a_change_that_cannot_be_recorded_does_not_happen(inbox):
    def fail_the_event(execute, sql, *rest):
        if sql.startswith(f'INSERT INTO "{AuditEvent._meta.db_table}"'):
            raise OSError
        return execute(sql, *rest)

    with connection.execute_wrapper(fail_the_event), pytest.raises(OSError):  # noqa: PT011
        actions.change(OPERATOR, inbox, actions.Settings(name="Changed"))

    assert Inbox.objects.get().name == "Payments"
