from reviewqueue.models import Delivery

ACCEPT, IGNORE = {"choice": "accept"}, {"choice": "ignore"}


def edit(**args):
    return {"choice": "edit", "args": args}


def shown(person, item):
    return person.api()("GET", f"/items/{item.pk}").json()


def answer(person, item, *answers, **more):
    """By the API, having just looked at the item."""
    body = {"answers": list(answers), "version": shown(person, item)["version"]} | more
    return person.api()("POST", f"/items/{item.pk}/decision", body)


def status(item):
    item.refresh_from_db()
    return item.status


def on_its_way(item):
    """The value that a worker would send."""
    return item.deliveries.get(state=Delivery.State.WAITING).decision.content.read()["resume"]


def outcomes(item):
    return list(item.decisions.order_by("pk").values_list("actor", "outcome"))


def holders(person, item):
    found = shown(person, item)
    return found["assignee"], found["assigned_group"], found["covering_for"]


def told(person, item):
    steps = person.api()("GET", f"/items/{item.pk}/story").json()["steps"]
    return [step["text"] for step in steps]
