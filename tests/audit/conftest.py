from types import SimpleNamespace

import pytest

from reviewqueue.audit import batches
from reviewqueue.decisions.decide import decide
from reviewqueue.items import triage
from reviewqueue.models import AuditEvent, Delivery
from reviewqueue.questions.model import Answer
from tests.cli.conftest import cli  # noqa: F401
from tests.rig.cast import human_interrupt, settle


@pytest.fixture
def record(cast, make_item, monkeypatch):
    """A delivered payment and two comments, read in several windows. Gives events' numbers."""
    monkeypatch.setattr(batches, "WINDOW", 4)
    monkeypatch.setattr(batches, "SMALL_TEXT", 100)
    item = make_item(human_interrupt(args={"amount": 5, "to": "ops@example.com"}))
    decision = decide(cast.reviewer.actor, item.pk, [Answer("edit", {"amount": 6})], None)
    settle(decision.deliveries.get(), Delivery.State.DELIVERED)
    for words in ("Checked", "Checked again"):
        triage.comment(cast.colleague.actor, item.pk, words)
    made = AuditEvent.objects.get(kind="decision.made").pk
    return SimpleNamespace(item=item, made=made, last=AuditEvent.objects.count())
