import pytest

from inbox.accounts import tokens
from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import rules
from tests.push.agents import open_push_desk, receiving
from tests.rig.cast import add_inbox, change_status
from tests.routes import things
from tests.routes.reviewing import RULE


@pytest.fixture(scope="package")
def receiver():
    with receiving() as receiver:
        yield receiver


@pytest.fixture
def inbox(cast, receiver):
    """Its address, and so its channel's, is a server of our own."""
    return add_inbox("payments", receiver.url, name="Payments")


@pytest.fixture
def admin(cast):
    return cast.admin.client()


@pytest.fixture
def names(cast, inbox, make_item, receiver):
    """One of everything that a route can name."""
    item, finished = make_item(), make_item()
    change_status(finished, "superseded")
    for person in (cast.reviewer, cast.admin):
        tokens.create_token(OPERATOR, person.user)
    own_token = cast.admin.user.tokens.get()
    open_push_desk(cast, callback_url=receiver.url)
    return things(inbox, item) | {
        "slug": inbox.slug,
        "item_id": item.pk,
        "finished_id": finished.pk,
        "unknown_id": make_item({"question": "Ship it?"}).pk,
        "rule_id": rules.save(OPERATOR, inbox, RULE).pk,
        "username": "outsider",
        "token_id": cast.reviewer.user.tokens.get().pk,
        "own_token_id": own_token.pk,
        "receiver": receiver.url,
    }
