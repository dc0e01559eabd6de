"""Answers and inputs for the graphs in tests/graphs/effects.py."""

APPROVE, REJECT = {"choice": "approve"}, {"choice": "reject"}
EDIT = {"choice": "edit", "args": {"amount": 8}}
RESPOND = {"choice": "respond", "text": "It was paid by hand."}
GO = {"messages": [{"role": "user", "content": "Go."}]}
REFUSED_BUT_RAN = "“pay” was refused, but the agent ran it."


def calling(name="pay", times=1, **args):
    return {"tool_calls": [{"name": name, "args": {"amount": 80, **args}}] * times}


def shown(cast, item):
    return cast.admin.api()("GET", f"/items/{item.pk}").json()


def effects(cast, item):
    return [part["effect"] for part in shown(cast, item)["parts"]]


def effect_events(item):
    events = item.events.filter(kind__startswith="effect.").order_by("pk")
    return list(events.values_list("kind", flat=True))
