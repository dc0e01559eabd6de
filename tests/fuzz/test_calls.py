from inbox.accounts import tokens
from reviewqueue.core.access import OPERATOR


def test_generated_calls_get_the_replies_that_the_document_describes(site, cast):
    from tests.fuzz.calls import Caller  # Schemathesis is slow to import.

    roles = {"admin": cast.admin, "reviewer": cast.reviewer, "agent": cast.colleague}
    people = {
        role: (each.name, tokens.create_token(OPERATOR, each.user)) for role, each in roles.items()
    }
    caller = Caller(site, people, seed=0)

    for call in ("POST /inboxes/{slug}/items", "POST /items/{item_id}/decision", "GET /items"):
        caller.fuzz(call.replace(" ", " /api/v1"), examples=4)

    assert list(caller.faults.values()) == []
    assert all(min(statuses) < 300 for statuses in caller.statuses.values())
