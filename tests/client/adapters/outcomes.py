from tests.effects.steps import shown
from tests.rig.desk import eventually

REFUSE = {"choice": "reject", "text": "Paid already."}


def parts(desk):
    """Of every item, oldest first, as the API shows them."""
    return [shown(desk.cast, each)["parts"][0] for each in desk.inbox.items.order_by("pk")]


def outcomes(desk):
    """Each item's effect, with "!" if it is contradicted."""
    marks = ["!" * each.contradicted for each in desk.inbox.items.order_by("pk")]
    return [f"{part['effect']}{mark}" for part, mark in zip(parts(desk), marks, strict=True)]


def answer_together(desk, *answers):
    """Once all are in the queue."""
    waiting = desk.inbox.items.filter(status="open").order_by("pk")
    eventually(lambda: waiting.count() == len(answers), "the questions")
    for item, answer in zip(list(waiting), answers, strict=True):
        desk.decide(item, answer)
