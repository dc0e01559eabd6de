import pytest

from reviewqueue.models import Item
from tests.effects.steps import REJECT
from tests.push.agents import open_push_desk

PAYMENT = {
    "action_requests": [{"name": "pay", "args": {"amount": 80, "to": "ana@example.com"}}],
    "review_configs": [{"action_name": "pay", "allowed_decisions": ["approve", "edit", "reject"]}],
}


class Pushed:
    """A payment that an agent pushed, and reports on."""

    def __init__(self, cast, **options):
        self.desk = open_push_desk(cast)
        self.agent = self.desk.agent
        self.item = self.agent.ask("pay", PAYMENT, **options)

    def answer(self, answer):
        self.decision = self.desk.decide(self.item, answer)
        self.desk.deliver()
        return self

    def spend(self, nonce):
        return self.agent.call("POST", f"/items/{self.item.pk}/spend", {"nonce": nonce})

    def report(self, *effects):
        return self.agent.call("POST", f"/items/{self.item.pk}/effects", {"effects": effects})

    def stored(self):
        return Item.objects.get(pk=self.item.pk)


@pytest.fixture
def pushed(cast):
    return Pushed(cast)


@pytest.fixture
def contradicted(pushed):
    """It was refused, and ran."""
    reply = pushed.answer(REJECT).report({"effect": "ran", "result": "Paid <b>bo@example.com</b>"})
    assert reply.status_code == 200, reply.text
    return pushed
