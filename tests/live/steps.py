"""The steps that the live tests share."""

from reviewqueue.decisions import decide as decisions

TWO = {"first": "Pay 5?", "second": "Pay 9,000?"}
CONTINUE = {"choice": "continue"}


def decide(desk, item, value, by=None):
    return desk.decide(item, {"choice": "submit", "value": value}, by=by)


def answer(desk, item, value):
    decide(desk, item, value)
    desk.deliver()


def end_thread(desk, item):
    actor = desk.cast.reviewer.actor
    return decisions.end_thread(actor, item.pk, decisions.thread_version(item))


def ask_again(desk, item, by=None):
    actor = (by or desk.cast.reviewer).actor
    return decisions.ask_again(actor, item.pk, decisions.thread_version(item))


def asking(desk, thread, status="open"):
    """The thread's items, by what they ask."""
    items = desk.items(thread, status)
    found = {item.content.asked().payload: item for item in items}
    assert len(found) == len(items), "A question is listed twice."
    return found


def statuses(desk, thread):
    return [item.status for item in desk.items(thread, status=None)]


def acted_on(desk, thread):
    return sorted((entry["asked"], entry["answer"]) for entry in desk.agent.received(thread))


def fresh(row):
    row.refresh_from_db()
    return row


def stage(desk, method, replacement):
    """Puts `replacement(real, ...)` around a method of the real source, and gives the undoing."""
    source = desk.connections.to(desk.inbox)
    real = getattr(source, method)
    setattr(source, method, lambda *args, **named: replacement(real, *args, **named))
    return lambda: setattr(source, method, real)


def just_before(desk, method, event):
    """Makes something happen once, at the last moment before that call to the source."""

    def interrupted(real, *args, **named):
        undo()
        event()
        return real(*args, **named)

    undo = stage(desk, method, interrupted)
