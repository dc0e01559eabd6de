from reviewqueue.models import Delivery
from tests.rig.cast import settle

ACCEPT, IGNORE = {"choice": "accept"}, {"choice": "ignore"}


def edit(**args):
    return {"choice": "edit", "args": args}


def tool_calls(*names):
    allowed = ["approve", "edit", "reject"]
    return {
        "action_requests": [{"name": name, "args": {"amount": 800}} for name in names],
        "review_configs": [{"action_name": name, "allowed_decisions": allowed} for name in names],
    }


def attempt(person, item, *answers, **more):
    api = person.api()
    version = api("GET", f"/items/{item.pk}").json()["version"]
    body = {"answers": answers, "version": version, **more}
    return api("POST", f"/items/{item.pk}/decision", body)


def answer(person, item, *answers, **more):
    reply = attempt(person, item, *answers, **more)
    assert reply.status_code == 202, reply.json()
    return item.decisions.latest("pk")


def deliver(state="delivered"):
    for delivery in Delivery.objects.filter(state="waiting").order_by("pk"):
        settle(delivery, state)


def examples(person, query=""):
    reply = person.api()("GET", f"/examples{query}")
    assert reply.status_code == 200, reply.json()
    return reply.json()["items"]


def fields(found, *names):
    return [tuple(each[name] for name in names) for each in found]
