"""Whether a new question is one that a rewind has the thread ask a second time."""

from reviewqueue import jsontext
from reviewqueue.jsontext import Json
from reviewqueue.models import Thread
from reviewqueue.threads import record


def asks_again(thread: Thread, parent_checkpoint_id: str, payload: Json) -> bool:
    if not record.was_rewound(thread.key):
        return False
    for event in record.events((record.REWIND, record.START), "thread", thread.key):
        facts = event.facts()
        if record.events((record.NOT_DONE,), "change", facts["change"]).exists():
            continue
        if event.kind == record.START:
            return False  # New input is new work.
        # History keeps only a step's last question, so its earlier ones are known by their place.
        if facts["was_answered"] and facts["to_checkpoint"] == parent_checkpoint_id:
            return True
        answered = event.content.read().get("answered", []) if event.content else []
        if jsontext.digest(payload) in answered:
            return True
    return False
